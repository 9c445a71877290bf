package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

const tokenSeconds = 24 * 60 * 60

// deployProcess applies the manifests and starts the operator on this machine.
func deployProcess(ctx context.Context, r *release) error {
	program, err := findProgram(r.spec.Run[0], r.spec.Dir)
	if err != nil {
		return err
	}
	if err := r.set.env.Kube.EnsureNamespace(ctx, r.spec.Namespace); err != nil {
		return err
	}
	if err := deployManifests(ctx, r); err != nil {
		return err
	}
	kubeconfig, err := r.writeKubeconfig(ctx)
	if err != nil {
		return err
	}
	if r.previous != nil {
		if err := r.previous.process.stop(ctx); err != nil {
			return err
		}
	}
	r.process, err = r.startProcess(ctx, child.Command{
		Argv: append([]string{program}, r.spec.Run[1:]...),
		Dir:  r.spec.Dir,
		Env:  environment(map[string]string{"KUBECONFIG": kubeconfig, "NAMESPACE": r.spec.Namespace}, r.spec.Env),
	})
	return err
}

// findProgram resolves name as a shell in dir would.
func findProgram(name, dir string) (string, error) {
	if strings.ContainsRune(name, filepath.Separator) && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("run: %w", err)
	}
	return path, nil
}

// environment is the user's with the overrides. If the harness itself runs in a
// pod, the variables that lead to that pod's cluster are left out.
func environment(overrides ...map[string]string) []string {
	inherited := map[string]string{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); !strings.HasPrefix(name, "KUBERNETES_SERVICE_") {
			inherited[name] = value
		}
	}
	all := merged(inherited, merged(overrides...))
	var env []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		env = append(env, name+"="+all[name])
	}
	return env
}

// writeKubeconfig makes a new file, since the old release may still read its own.
func (r *release) writeKubeconfig(ctx context.Context) (path string, err error) {
	config := rest.CopyConfig(r.set.env.Kube.Config)
	if r.route != nil {
		config.Host, config.TLSClientConfig = "https://"+r.route.Addr, rest.TLSClientConfig{CAData: r.route.CA}
	}
	if r.spec.ServiceAccount != "" {
		if config.BearerToken, err = r.token(ctx); err != nil {
			return "", err
		}
	}
	content, err := kube.Kubeconfig(config, r.spec.Namespace)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(r.set.env.Dir, r.name+"-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "kubeconfig")
	return path, os.WriteFile(path, content, 0o600)
}

// token looks for the account where the manifests put it, or else in the install's namespace.
func (r *release) token(ctx context.Context) (string, error) {
	namespace, name := r.spec.Namespace, r.spec.ServiceAccount
	for _, obj := range r.objects {
		if obj.GetKind() == "ServiceAccount" && obj.GetName() == name {
			namespace = obj.GetNamespace()
		}
	}
	var granted *authenticationv1.TokenRequest
	err := kube.Retry(ctx, func() (err error) {
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](tokenSeconds)}}
		granted, err = r.set.env.Kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return "", fmt.Errorf("serviceAccount %q in namespace %s: %w", name, namespace, err)
	}
	return granted.Status.Token, nil
}
