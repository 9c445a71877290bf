package kubelet

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/utils/exec"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

const streamIdle = 4 * time.Hour

// serve answers the API server on a node's kubelet port.
func (k *Kubelet) serve(n *node, listener net.Listener) {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*pod, http.ResponseWriter, *http.Request) error{
		"/containerLogs/{namespace}/{pod}/{container}": (*pod).serveLogs,
		"/exec/{namespace}/{pod}/{container}":          (*pod).serveExec,
		"/portForward/{namespace}/{pod}":               (*pod).servePortForward,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if n.lost.Load() > 0 || n.awake.Pass(r.Context()) != nil {
				http.Error(w, "node "+n.name+" is unreachable", http.StatusServiceUnavailable)
				return
			}
			p, err := k.podNamed(r.PathValue("namespace"), r.PathValue("pod"))
			if err != nil {
				http.Error(w, err.Error(), http.StatusNotFound)
			} else if err := handle(p, w, r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
	}
	_ = http.Serve(lingering{tls.NewListener(listener, k.TLS)}, mux) // until this process ends
}

func (k *Kubelet) podNamed(namespace, name string) (*pod, error) {
	object, err := k.podList.Pods(namespace).Get(name)
	if err != nil {
		return nil, err
	}
	return k.pod(object.UID)
}

// instance returns the run of a container whose logs a kubelet would give.
func (p *pod) instance(name string, previous bool) (*instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Concat(p.inits, p.apps) {
		switch {
		case s.spec().Name != name:
		case previous && (s.waiting == nil || s.current == nil):
			if s.previous == nil {
				return nil, fmt.Errorf("previous terminated container %q in pod %q not found", name, p.object.Name)
			}
			return s.previous, nil
		case s.current == nil:
			return nil, fmt.Errorf("container %q in pod %q is waiting to start: %s", name, p.object.Name, s.status().State.Waiting.Reason)
		default:
			return s.current, nil
		}
	}
	return nil, fmt.Errorf("container %q in pod %q is not available", name, p.object.Name)
}

func (p *pod) serveLogs(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query() // the API server has validated it
	i, err := p.instance(r.PathValue("container"), query.Get("previous") == "true")
	if err != nil {
		return err
	}
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime"))
	if age, err := strconv.Atoi(query.Get("sinceSeconds")); err == nil {
		since = time.Now().Add(-time.Duration(age) * time.Second)
	}
	room, err := strconv.Atoi(query.Get("limitBytes"))
	limited := err == nil
	lines, next, more := i.log.read(0)
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		lines = lines[max(len(lines)-tail, 0):]
	}
	w.Header().Set("Content-Type", "text/plain")
	for {
		for _, line := range lines {
			if line.at.Before(since) {
				continue
			}
			if query.Get("timestamps") == "true" {
				line.text = line.at.UTC().Format("2006-01-02T15:04:05.000000000Z ") + line.text
			}
			if limited && len(line.text) >= room {
				_, _ = io.WriteString(w, line.text[:room])
				return nil
			}
			room -= len(line.text)
			_, _ = io.WriteString(w, line.text)
		}
		if query.Get("follow") != "true" || more == nil || http.NewResponseController(w).Flush() != nil {
			return nil
		}
		select {
		case <-more:
			lines, next, more = i.log.read(next)
		case <-r.Context().Done():
			return nil
		}
	}
}

func (p *pod) serveExec(w http.ResponseWriter, r *http.Request) error {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		return err
	}
	name := r.PathValue("container")
	i, err := p.instance(name, false)
	if err != nil || i.hasEnded() || len(r.URL.Query()["command"]) == 0 {
		return fmt.Errorf("container not found (%q)", name)
	}
	remotecommand.ServeExec(w, r, i, "", "", name, r.URL.Query()["command"], options,
		streamIdle, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
	return nil
}

func (i *instance) hasEnded() bool {
	select {
	case <-i.done:
		return true
	default:
		return false
	}
}

// ExecInContainer is remotecommand.Executor. A terminal is only pipes.
func (i *instance) ExecInContainer(ctx context.Context, _, _, _ string, argv []string,
	in io.Reader, out, errOut io.WriteCloser, tty bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if tty {
		errOut = out
	}
	code, err := i.process.Exec(ctx, argv, container.Streams{In: in, Out: out, Err: errOut})
	if err == nil && code != 0 {
		return exec.CodeExitError{Code: code, Err: fmt.Errorf("exit code %d", code)}
	}
	return err
}

func (p *pod) servePortForward(w http.ResponseWriter, r *http.Request) error {
	if !p.Network.IsIsolated() {
		return fmt.Errorf("pods have no ports: %s", p.NoNamespaces)
	}
	options, err := portforward.NewV4Options(r)
	if err != nil {
		return err
	}
	portforward.ServePortForward(w, r, p, "", "", options, streamIdle, remotecommand.DefaultStreamCreationTimeout, portforward.SupportedProtocols)
	return nil
}

// PortForward is portforward.PortForwarder.
func (p *pod) PortForward(ctx context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	p.mu.Lock()
	attachment := p.attachment
	p.mu.Unlock()
	if attachment == nil {
		return fmt.Errorf("pod %s is not running", p.latest.Load().Name)
	}
	conn, err := attachment.Dial(ctx, int(port))
	if err != nil {
		return err
	}
	network.Splice(stream, conn)
	return nil
}
