package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Of a command's output, the end is kept: this many bytes, and this many lines in a finding.
const (
	keptOutput = 1 << 20
	shownLines = 20
)

func (r *run) Exec(ctx context.Context, s step) ([]history.Ref, error) {
	wanted, err := regexp.Compile(s.Exec.Output)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Pos, err)
	}
	timeout := cmp.Or(s.Exec.Timeout, r.scenario.Timeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var output tail
	failed := &failure{reason: "CommandFailed"}
	if s.Exec.Pod == "" {
		err = r.execHere(ctx, s.Exec.Command, s.Exec.Dir, s.Exec.Env, &output)
	} else {
		pod := history.Ref{Kind: "Pod", Namespace: cmp.Or(s.Exec.Namespace, r.kube.Namespace), Name: s.Exec.Pod[strings.Index(s.Exec.Pod, "/")+1:]}
		failed.objects = []history.Ref{pod}
		err = r.execIn(ctx, pod, s.Exec, &output)
	}
	program, text := filepath.Base(s.Exec.Command[0]), output.String()
	switch {
	case err != nil && ctx.Err() != nil:
		failed.reason, failed.timedOut = "CommandTimedOut", timeout >= r.scenario.Timeout
		failed.message = fmt.Sprintf("%s had not ended after %s", program, timeout)
	case err != nil:
		failed.message = fmt.Sprintf("%s: %v", program, err)
	// As in a shell's $(...), the last line break is not part of the output.
	case !wanted.MatchString(text) && !wanted.MatchString(strings.TrimRight(text, "\r\n")):
		failed.reason, failed.message = "OutputDiffers", fmt.Sprintf("the output of %s does not match %q", program, s.Exec.Output)
	default:
		return nil, nil
	}
	failed.details = lastOutput(text)
	return nil, failed
}

func lastOutput(text string) (details []string) {
	if text = strings.TrimSpace(text); text != "" {
		lines := strings.Split(text, "\n")
		for _, line := range lines[max(0, len(lines)-shownLines):] {
			if shown := fmt.Sprintf("%.1000s", line); shown != line {
				line = shown + "..." // which also gives away a credential that is cut in two
			}
			details = append(details, "output: "+line)
		}
	}
	return details
}

// exitStatus is the code, other than 0, of a command that ran.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func (r *run) execHere(ctx context.Context, argv []string, dir string, env map[string]string, output io.Writer) error {
	kubeconfig, err := r.kubeconfig()
	if err != nil {
		return err
	}
	environment := append(os.Environ(), "KUBECONFIG="+kubeconfig, "NAMESPACE="+r.kube.Namespace)
	for name, value := range env {
		environment = append(slices.DeleteFunc(environment, func(set string) bool { return strings.HasPrefix(set, name+"=") }), name+"="+value)
	}
	process, err := child.Start(child.Command{Argv: argv, Dir: dir, Output: output, Env: environment})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = process.Signal(syscall.SIGKILL) })()
	code, err := process.Wait()
	if err == nil && code != 0 {
		return exitStatus(code)
	}
	return err
}

func (r *run) execIn(ctx context.Context, pod history.Ref, spec *scenario.Exec, output io.Writer) error {
	url := r.kube.CoreV1().RESTClient().Post().Resource("pods").Namespace(pod.Namespace).Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: spec.Container, Command: spec.Command, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(r.kube.Config, "POST", url)
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: output, Stderr: output})
}

// kubeconfig writes an administrator's kubeconfig, which lasts as long as the run.
func (r *run) kubeconfig() (string, error) {
	content, err := kube.Kubeconfig(r.kube.Config, r.kube.Namespace)
	path := filepath.Join(r.private, "admin.kubeconfig")
	return path, errors.Join(err, os.WriteFile(path, content, 0o600))
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keptOutput {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)-keptOutput:])]
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
