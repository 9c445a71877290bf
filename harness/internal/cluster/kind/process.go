package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// namespace is where local operators run: in the control-plane node's network,
// where they reach pods and Services as a pod does, behind the same firewall.
type namespace struct {
	// enter goes before a command. It is nil if this user cannot go there, and
	// operators run in the machine's own network.
	enter []string
}

// withResolver runs the command after $0 with $0 as its resolv.conf.
const withResolver = `mount --bind "$0" /etc/resolv.conf 2>/dev/null; exec "$@"`

func (l *lease) Start(ctx context.Context, cmd child.Command) (child.Process, error) {
	inside, err := l.namespace(ctx)
	if err != nil {
		return nil, err
	}
	if inside.enter != nil && len(cmd.Argv) > 0 {
		// Behind enter, a missing program would look like one that crashed.
		program := cmd.Argv[0]
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			program = filepath.Join(cmd.Dir, program)
		}
		if program, err = exec.LookPath(program); err != nil {
			return nil, err
		}
		cmd.Argv = slices.Concat(inside.enter, []string{program}, cmd.Argv[1:])
	}
	process, err := child.Start(cmd)
	if err != nil {
		return nil, err
	}
	l.track(func(context.Context) error { return process.Signal(os.Kill) })
	return process, nil
}

func (l *lease) namespace(ctx context.Context) (*namespace, error) {
	l.entering.Lock()
	defer l.entering.Unlock()
	if l.inside != nil {
		return l.inside, nil
	}
	enter, err := l.wayIn(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil:
		if err := l.forwardAPI(ctx); err != nil {
			return nil, err
		}
	case l.offline:
		return nil, &cluster.UnsupportedError{Reason: fmt.Sprintf("offline, a local operator must run in the cluster's network, "+
			"which cannot be entered here (%v); use root or rootless Podman, or leave out --offline", err), Blocked: true}
	}
	l.inside = &namespace{enter: enter}
	return l.inside, nil
}

// wayIn returns a command prefix that is seen to lead into the node's network.
func (l *lease) wayIn(ctx context.Context) ([]string, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the nodes are in a virtual machine")
	}
	pid, err := l.engine.Run(ctx, "container", "inspect", "--format", "{{.State.Pid}}", l.controlPlane.name)
	if err != nil {
		return nil, err
	}
	want, err := l.controlPlane.run(ctx, "readlink", "/proc/self/ns/net")
	if err != nil {
		return nil, err
	}
	resolver, err := l.writeResolver(ctx)
	if err != nil {
		return nil, err
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return nil, err
	}
	enter := []string{"nsenter", "--target", pid, "--net"}
	if os.Geteuid() != 0 {
		enter = append(enter, "--user", "--preserve-credentials")
	}
	enter = append(enter, unshare, "--mount", "/bin/sh", "-c", withResolver, resolver)
	got, err := exec.CommandContext(ctx, enter[0], slices.Concat(enter[1:], []string{"readlink", "/proc/self/ns/net"})...).CombinedOutput()
	if err != nil || !slices.Equal(got, want) {
		return nil, fmt.Errorf("nsenter: %s", strings.TrimSpace(string(got)))
	}
	return enter, nil
}

func (l *lease) writeResolver(ctx context.Context) (string, error) {
	dns, err := l.kube.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	file := filepath.Join(l.dir, "resolv.conf")
	return file, os.WriteFile(file, fmt.Appendf(nil, "nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n", dns.Spec.ClusterIP), 0o644)
}

// forwardAPI makes Config's address, which is on this machine's loopback, work on the node's too.
func (l *lease) forwardAPI(ctx context.Context) error {
	api, err := url.Parse(l.config.Host)
	if err != nil {
		return err
	}
	listener, err := l.controlPlane.relay.Listen(ctx, api.Host)
	if err != nil {
		return err
	}
	l.closeAtEnd(listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if server, err := net.Dial("tcp", api.Host); err == nil {
				go wire.Splice(conn, server)
			} else {
				_ = conn.Close()
			}
		}
	}()
	return nil
}
