package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"

	"github.com/seatrial/seatrial/harness"
	"github.com/seatrial/seatrial/reports"
)

// A program runs scenarios, and reads their report.
func Example() {
	out, err := os.MkdirTemp("", "report")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(out) }()

	suite, err := harness.Load(harness.Options{Out: out}, "testdata/cache.yaml")
	if err != nil {
		log.Fatal(err)
	}
	report, err := suite.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range report.Runs {
		fmt.Println(run.ID, run.Verdict)
	}
	fmt.Println("exit code", reports.ExitCode(report, nil))
	// Output:
	// cache-starts pass
	// exit code 0
}

// A test adds a check of its own to a scenario.
func TestOwnCheck(t *testing.T) {
	suite, err := harness.Load(harness.Options{Vars: map[string]string{"replicas": "3"}}, "testdata/cache.yaml")
	require.NoError(t, err)

	suite.Test(t, func(t *testing.T, client klient.Client, namespace string) {
		var pods corev1.PodList
		require.NoError(t, client.Resources(namespace).List(t.Context(), &pods))
		assert.Len(t, pods.Items, 3)
	})
}

// A scenario is a feature of an e2e-framework environment.
func TestFeature(t *testing.T) {
	suite, err := harness.Load(harness.Options{}, "testdata/cache.yaml")
	require.NoError(t, err)
	feature := suite.Feature("cache")
	assert.True(t, feature.Labels().Contains("area", "cache"))

	env.New().Test(t, feature)
}

// A backend provides e2e-framework's cluster. A TestMain would give the same
// functions to its environment's Setup and Finish.
func TestProvider(t *testing.T) {
	config, logs := envconf.New(), t.TempDir()
	create := envfuncs.CreateClusterWithConfig(harness.Provider(harness.Options{}), "test", "testdata/cache.yaml")
	ctx, err := create(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := envfuncs.DestroyCluster("test")(ctx, config)
		assert.NoError(t, err)
		assert.NoFileExists(t, config.KubeconfigFile())
	})

	objects := config.Client().Resources()
	name := metav1.ObjectMeta{Namespace: "default", Name: "cache"}
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: name, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: new("fast"),
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
	}}
	service := &corev1.Service{ObjectMeta: name, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 6379}},
	}}
	require.NoError(t, objects.Create(ctx, pvc))
	require.NoError(t, objects.Create(ctx, service))
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		require.NoError(t, objects.Get(ctx, name.Name, name.Namespace, pvc))
		require.NoError(t, objects.Get(ctx, name.Name, name.Namespace, service))
		assert.Equal(t, corev1.ClaimBound, pvc.Status.Phase)
		assert.NotEmpty(t, service.Status.LoadBalancer.Ingress)
	}, time.Minute, 100*time.Millisecond)

	_, err = envfuncs.ExportClusterLogs("test", logs)(ctx, config)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(logs, "kube-apiserver.log"))
}
