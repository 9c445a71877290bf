package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/reports"
)

// staging is a cluster that others use too. Its contexts are admin, and limited, which sees no pods.
type staging struct {
	*kube.Client
	kubeconfig string
}

func startStaging(t *testing.T) staging {
	config := simtest.Start(t).Config()
	client, err := kube.New(config, "default")
	require.NoError(t, err)
	s := staging{client, filepath.Join(t.TempDir(), "config")}
	s.apply(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: limited}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: limited},
			rules: [{apiGroups: [""], resources: [namespaces, serviceaccounts, configmaps], verbs: ["*"]}, {nonResourceURLs: ["*"], verbs: [get]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: limited},
			roleRef: {kind: ClusterRole, name: limited}, subjects: [{kind: ServiceAccount, name: limited, namespace: default}]}`)
	limited, err := s.CoreV1().ServiceAccounts("default").CreateToken(t.Context(), "limited", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"staging": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: config.BearerToken}, "limited": {Token: limited.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"admin": {Cluster: "staging", AuthInfo: "admin"}, "limited": {Cluster: "staging", AuthInfo: "limited"}},
		CurrentContext: "admin",
	}, s.kubeconfig))
	return s
}

func (s staging) apply(t *testing.T, documents ...string) {
	for _, document := range documents {
		obj := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(document), obj))
		_, err := s.Apply(t.Context(), obj)
		require.NoError(t, err)
	}
}

// get returns nil for an object that is gone.
func (s staging) get(t *testing.T, kind, namespace, name string) *unstructured.Unstructured {
	mapping, err := s.Resolve(kind)
	require.NoError(t, err)
	obj, err := s.Resource(mapping, namespace).Get(t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(t, err)
	return obj
}

// guest is a seatrial command on staging.
type guest struct {
	*victim
	output bytes.Buffer
}

func (s staging) start(t *testing.T, steps string, args ...string) *guest {
	g := &guest{victim: &victim{t: t, dir: t.TempDir(), temp: t.TempDir()}}
	require.NoError(t, os.WriteFile(filepath.Join(g.dir, "a.yaml"), []byte("seatrial: v1\nname: a\n"+steps), 0o600))
	g.Cmd = g.command(args...)
	g.Env, g.Stdout = append(g.Env, "KUBECONFIG="+s.kubeconfig), io.MultiWriter(&g.output, t.Output())
	g.Stderr = g.Stdout
	require.NoError(t, g.Start())
	t.Cleanup(func() { _, _ = g.Process.Kill(), g.Wait() })
	return g
}

func (s staging) run(t *testing.T, context, steps string) *guest {
	return s.start(t, steps, "run", "a.yaml", "--backend", "existing", "--context", context, "--out", "out")
}

// result waits for the command's end, which a clean-up that hangs would put off.
func (g *guest) result(code int) (run reports.Run) {
	defer time.AfterFunc(3*time.Minute, func() { _ = g.Process.Kill() }).Stop()
	_ = g.Wait()
	assert.Equal(g.t, code, g.ProcessState.ExitCode())
	if report, err := reports.Read(filepath.Join(g.dir, "out")); err == nil && len(report.Runs) > 0 {
		return report.Runs[0]
	}
	return run
}

func (g *guest) history() string {
	paths, _ := filepath.Glob(filepath.Join(g.dir, "out/runs/*/history.jsonl"))
	require.Len(g.t, paths, 1)
	text, err := os.ReadFile(paths[0])
	require.NoError(g.t, err)
	return string(text)
}

func (g *guest) goOn() { require.NoError(g.t, os.WriteFile(filepath.Join(g.dir, "go-on"), nil, 0o600)) }

const waitToGoOn = `{exec: [sh, -c, "touch reached; until test -e go-on; do sleep 0.1; done"]}`

func widgetCRD(group string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
    subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group)
}

func widget(group, namespace, name, ready string) string {
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: Widget, metadata: {namespace: %q, name: %s}, spec: {ready: %q}}`, group, namespace, name, ready)
}

func held(finalizer string) string {
	return `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: disk, finalizers: [` + finalizer + `]}}}`
}

// together runs subtests at once, however few processors there are: they mostly wait.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

func TestOnASharedCluster(t *testing.T) {
	s := startStaging(t)
	s.apply(t, widgetCRD("served.test"), widgetCRD("unserved.test"), widgetCRD("there.test"), widget("served.test", "default", "stranger", "False"))
	theirOperator := exec.CommandContext(t.Context(), "widgets", "served.test")
	theirOperator.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig)
	require.NoError(t, theirOperator.Start())
	t.Cleanup(func() { _ = theirOperator.Wait() })
	require.Eventually(t, func() bool { return s.get(t, "pod", "default", "stranger-0") != nil }, time.Minute, 100*time.Millisecond, "their operator is at work")

	var foreign, interrupted string // namespaces that stay
	together(t, map[string]func(*testing.T){
		"a resource in another namespace is judged, and only the run's objects are recorded": func(t *testing.T) {
			g := s.run(t, "admin", fmt.Sprintf("steps: [{apply: %s}, {install: {name: op, run: [widgets, own.test]}}, {apply: %s}, %s, {settle: {within: 2s}}]",
				widgetCRD("own.test"), widget("own.test", "default", "shop", "False"), waitToGoOn))
			g.await("reached")
			s.apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: stranger}}`,
				`{apiVersion: v1, kind: ConfigMap, metadata: {name: stranger, labels: {app: shop}}}`,
				`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: stranger}}`)
			require.Eventually(t, func() bool { return s.get(t, "pod", "default", "shop-0") != nil }, time.Minute, 100*time.Millisecond)
			g.goOn()
			assert.Contains(t, g.result(1).Message, "Widget/shop")
			history := g.history()
			for _, ours := range []string{`"name":"data-shop-0"`, `"name":"shop-0"`, `"reason":"SuccessfulCreate"`} {
				assert.True(t, strings.Contains(history, ours), "%s is not recorded", ours)
			}
			for _, theirs := range []string{"stranger", "cluster-admin", "served.test", "kube-system", `"kind":"Node"`} {
				assert.False(t, strings.Contains(history, theirs), "%s is recorded", theirs)
			}
			assert.Nil(t, s.get(t, "pvc", "default", "data-shop-0"))
			assert.Nil(t, s.get(t, "crd", "", "widgets.own.test"))
		},
		"a CRD that is there": func(t *testing.T) {
			g := s.run(t, "admin", "steps: [{install: {name: op, run: [widgets, there.test]}}, {apply: "+widget("there.test", "", "shop", "Unknown")+"}, {settle: {within: 5s}}]")
			assert.Contains(t, g.result(1).Message, "Widget/shop")
		},
		"an operator that is there and works": func(t *testing.T) {
			g := s.run(t, "admin", "steps: [{apply: "+widget("served.test", "default", "good", "True")+"}]")
			assert.Empty(t, g.result(0).LeftBehind)
			assert.False(t, strings.Contains(g.history(), "stranger"))
			assert.NotNil(t, s.get(t, "widgets.served.test", "default", "stranger"))
		},
		"no operator at all": func(t *testing.T) {
			g := s.run(t, "admin", "timeout: 5s\nsteps: [{apply: "+widget("unserved.test", "", "shop", "True")+"}]")
			assert.Equal(t, reports.Inconclusive, g.result(3).Verdict)
		},
		"too few RBAC permissions": func(t *testing.T) {
			run := s.run(t, "limited", "steps: [{settle: {}}]").result(3)
			assert.Equal(t, reports.Inconclusive, run.Verdict)
			assert.Contains(t, run.Message, "may not list and watch")
		},
		"another's finalizer stays, and is named": func(t *testing.T) {
			g := s.run(t, "admin", "steps: ["+held("cloud.example.com/delete-disk")+"]")
			foreign = g.result(0).Namespace
			assert.Regexp(t, "PASS a.*\n +left behind: namespaces/"+foreign+": configmaps/disk has the finalizer cloud.example.com/delete-disk", g.output.String())
			assert.NotNil(t, s.get(t, "configmap", foreign, "disk"))
		},
		"an interrupt of the clean-up keeps the verdict": func(t *testing.T) {
			g := s.run(t, "admin", "steps: ["+held("example.k8s.io/cleanup")+`, {exec: [sh, -c, "echo $NAMESPACE >name; touch reached"]}]`)
			g.await("reached")
			name, err := os.ReadFile(filepath.Join(g.dir, "name"))
			require.NoError(t, err)
			interrupted = strings.TrimSpace(string(name))
			require.Eventually(t, func() bool { return s.get(t, "namespace", "", interrupted).GetDeletionTimestamp() != nil }, time.Minute, 100*time.Millisecond)
			require.NoError(t, g.Process.Signal(syscall.SIGINT))
			assert.Equal(t, reports.Pass, g.result(130).Verdict)
			assert.Regexp(t, "left behind: namespaces/"+interrupted+".*seatrial clean --context admin", g.output.String())
		},
	})

	t.Run("clean finishes what has ended or was killed, and spares what runs", func(t *testing.T) {
		killed := s.run(t, "admin", fmt.Sprintf("steps: [{apply: %s}, {install: {name: op, run: [widgets, killed.test]}}, {apply: %s}, {expect: {object: Widget.killed.test/shop, cel: has(self.status)}}, {apply: %s}, %s]",
			widgetCRD("killed.test"), widget("killed.test", "", "shop", "True"), `{apiVersion: v1, kind: ConfigMap, metadata: {name: killed, namespace: default}}`, waitToGoOn))
		alive := s.run(t, "admin", "steps: [{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: alive, namespace: default}}}, "+waitToGoOn+"]")
		killed.await("reached")
		alive.await("reached")
		require.NoError(t, killed.Process.Kill())

		s.start(t, "", "clean", "--context", "admin", "--remove-finalizer", "cloud.example.com/delete-disk", "--remove-finalizer", "example.k8s.io/cleanup").result(0)
		for _, gone := range [][3]string{{"namespace", "", foreign}, {"namespace", "", interrupted}, {"crd", "", "widgets.killed.test"}, {"configmap", "default", "killed"}} {
			assert.True(t, s.get(t, gone[0], gone[1], gone[2]) == nil, "%s is still there", gone)
		}
		assert.NotNil(t, s.get(t, "configmap", "default", "alive"))

		// From here on, no namespace can go.
		s.apply(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.test},
			spec: {group: down.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: absent}}}`)
		alive.goOn()
		run := s.run(t, "admin", "steps: [{settle: {}}]").result(0)
		assert.Contains(t, fmt.Sprint(run.LeftBehind), "down.test")
		alive.result(0)
	})
}
