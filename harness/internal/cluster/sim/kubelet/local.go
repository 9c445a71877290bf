package kubelet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

const tokenDir = "/var/run/secrets/kubernetes.io/serviceaccount"

var (
	// electionFlag is turned off where a process cannot be shown tokenDir, from which
	// controller-runtime reads its lock's namespace.
	electionFlag = regexp.MustCompile(`^(--?(?:enable-)?leader-elect(?:ion)?)(?:=true)?$`)
	// missesContainer finds a complaint that a program would not have in its pod.
	missesContainer = regexp.MustCompile(`(?im)^.*(/var/run/secrets|in-cluster|address already in use|no such file or directory|permission denied|read-only file system).*$`)
)

// localProgram is an operator's program on a machine without namespaces. It has
// the pod's arguments, environment and ServiceAccount, but this machine's files and ports.
type localProgram struct {
	child.Process

	instance  *instance
	signalled atomic.Bool
}

// startLocal lays the volumes out in a folder, and points there whatever names them.
func (i *instance) startLocal(spec container.Spec, env environment) (process, error) {
	root := filepath.Join(i.pod.dir, "local-"+strings.TrimPrefix(i.id, "sim://"))
	var targets []string
	for _, mount := range spec.Mounts {
		link := filepath.Join(root, mount.Target)
		// A volume within another stays from an earlier start.
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(mount.Source, link)); err != nil && !errors.Is(err, os.ErrExist) {
			return nil, err
		}
		targets = append(targets, regexp.QuoteMeta(mount.Target))
	}
	mounted := regexp.MustCompile(`(^|[=,])(` + strings.Join(targets, "|") + `)(/|$)`)
	relocate := func(text string) string { return mounted.ReplaceAllString(text, "${1}"+root+"${2}${3}") }

	own := maps.Clone(env.own)
	for name, value := range own {
		own[name] = relocate(value)
	}
	own["HOME"], own["TMPDIR"] = root, filepath.Join(root, "tmp")
	if err := errors.Join(os.MkdirAll(own["TMPDIR"], 0o755), i.useKubeconfig(root, own)); err != nil {
		return nil, err
	}
	command := child.Command{Argv: []string{spec.Command.Path}, Dir: root, Env: environment{own, env.image}.list(), Output: i.log}
	for _, arg := range spec.Command.Argv[1:] {
		if !slices.Contains(i.pod.image(i.spec.Image).Args, arg) { // those name this machine's files
			arg = relocate(arg)
		}
		if steer.Check() != nil {
			arg = electionFlag.ReplaceAllString(arg, "${1}=false")
		}
		command.Argv = append(command.Argv, arg)
	}
	var rules steer.Rules
	if _, err := os.Stat(root + tokenDir); err == nil {
		rules = steer.Rules{Folder: root + tokenDir, Path: tokenDir}
	}
	started, err := i.pod.StartLocal(command, rules)
	i.address = i.pod.Network.Control.String()
	return &localProgram{Process: started, instance: i}, err
}

// useKubeconfig serves a client that does not find tokenDir, and keeps it from the user's own cluster.
func (i *instance) useKubeconfig(root string, env map[string]string) error {
	host, port := env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"]
	env["KUBECONFIG"] = filepath.Join(root, "kubeconfig")
	token, errToken := os.ReadFile(filepath.Join(root, tokenDir, "token"))
	ca, errCA := os.ReadFile(filepath.Join(root, tokenDir, "ca.crt"))
	if errToken != nil || errCA != nil {
		return nil //nolint:nilerr // the pod has declined its token
	}
	config := &rest.Config{Host: "https://" + net.JoinHostPort(host, port), BearerToken: string(token), TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	content, err := kube.Kubeconfig(config, i.pod.object.Namespace)
	return errors.Join(err, os.WriteFile(env["KUBECONFIG"], content, 0o600))
}

func (l *localProgram) Terminate() { l.end(syscall.SIGTERM) }
func (l *localProgram) Kill()      { l.end(syscall.SIGKILL) }

func (l *localProgram) end(signal syscall.Signal) {
	l.signalled.Store(true)
	_ = l.Signal(signal) // it may have ended
}

func (l *localProgram) Freeze(frozen bool) {
	signal := syscall.SIGCONT
	if frozen {
		signal = syscall.SIGSTOP
	}
	_ = l.Signal(signal)
}

// Wait ends the run without blame if the program may have died for want of its container.
func (l *localProgram) Wait() (int, string) {
	code, _ := l.Process.Wait() // the code tells
	if complaint := missesContainer.FindString(l.instance.log.tail()); code != 0 && complaint != "" && !l.signalled.Load() {
		l.instance.pod.Fail(&cluster.UnsupportedError{Blocked: true, Reason: fmt.Sprintf(
			"%s does not run as a local process (it says: %.300s), and %s", l.instance.spec.Image, complaint, l.instance.pod.NoNamespaces)})
	}
	return code, ""
}

// Exec is refused: a command that is written for a container would act on this machine.
func (l *localProgram) Exec(_ context.Context, argv []string, _ container.Streams) (int, error) {
	err := &cluster.UnsupportedError{Blocked: true, Reason: fmt.Sprintf(
		"%s must run in a container of %s, but %s", argv[0], l.instance.spec.Image, l.instance.pod.NoNamespaces)}
	l.instance.pod.Fail(err)
	return 0, err
}

// ReportUnreachable says of the pods at a pod's or a Service's address that a local
// process has called them in vain, so that it is not blamed for what it then leaves undone.
func (k *Kubelet) ReportUnreachable(address netip.Addr) {
	services, _ := k.services.List(labels.Everything()) // a cache cannot fail
	pods, _ := k.podList.List(labels.Everything())
	for _, pod := range pods {
		if pod.Status.PodIP == address.String() || slices.ContainsFunc(services, func(s *corev1.Service) bool {
			return s.Spec.ClusterIP == address.String() && s.Namespace == pod.Namespace && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(pod.Labels))
		}) {
			stub.Reporter(k.events, pod, &pod.Spec.Containers[0])("cannot be reached on a machine without namespaces")
		}
	}
}
