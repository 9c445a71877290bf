package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
)

// namespace is where local operators run: in the control-plane node's network,
// where they reach pods and Services as a pod does, behind the same firewall.
type namespace struct {
	// enter goes before a command. It is nil if this user cannot go there, and
	// operators run in the machine's own network, with a detour.
	enter  []string
	detour *detour
	// refusal is why enter is nil.
	refusal error
	warned  sync.Once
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
	start := child.Start
	if inside.enter == nil {
		start = l.startOutside
	}
	process, err := start(cmd)
	if err != nil {
		return nil, err
	}
	l.track(func(context.Context) error { return process.Signal(os.Kill) })
	return process, nil
}

// startOutside is for a user of Docker who is not root, and for engines in a virtual machine.
func (l *lease) startOutside(cmd child.Command) (child.Process, error) {
	err := steer.Check()
	if err == nil {
		return steer.Start(cmd, steer.Rules{Route: l.inside.detour.route})
	}
	why := fmt.Sprintf("the cluster's network cannot be entered here (%v; %v)", l.inside.refusal, err)
	if l.offline {
		return nil, &cluster.UnsupportedError{Blocked: true, Reason: "offline, a local operator's packets must stay in the cluster, but " + why + "; leave out --offline, or run it as a pod"}
	}
	l.inside.warned.Do(func() {
		l.backend.options.Log.Warn("a local operator reaches the API server, but no pod or Service: " + why)
	})
	return child.Start(cmd)
}

func (l *lease) namespace(ctx context.Context) (*namespace, error) {
	l.entering.Lock()
	defer l.entering.Unlock()
	if l.inside != nil {
		return l.inside, nil
	}
	dns, err := l.kube.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	nameServer, err := netip.ParseAddr(dns.Spec.ClusterIP)
	if err != nil {
		return nil, err
	}
	inside := &namespace{}
	switch inside.enter, inside.refusal = l.wayIn(ctx, nameServer); {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case inside.refusal == nil:
		err = l.forwardAPI(ctx)
	default:
		inside.detour, err = l.openDetour(nameServer)
	}
	if err != nil {
		return nil, err
	}
	l.inside = inside
	return inside, nil
}

func (l *lease) openDetour(nameServer netip.Addr) (*detour, error) {
	d := &detour{dial: l.controlPlane.relay.Dial, offline: l.offline, nameServer: netip.AddrPortFrom(nameServer, 53)}
	if err := d.open(); err != nil {
		return nil, err
	}
	l.track(func(context.Context) error {
		d.end()
		return nil
	})
	return d, nil
}

// wayIn returns a command prefix that is seen to lead into the node's network.
func (l *lease) wayIn(ctx context.Context, nameServer netip.Addr) ([]string, error) {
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
	resolver := filepath.Join(l.dir, "resolv.conf")
	if err := os.WriteFile(resolver, fmt.Appendf(nil, "nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n", nameServer), 0o644); err != nil {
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
	go forward(listener, func() (net.Conn, error) { return net.Dial("tcp", api.Host) })
	return nil
}
