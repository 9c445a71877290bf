package control

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func owner(uid types.UID) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "owner", UID: uid}}
}

func service(selector map[string]string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "child"},
		Spec:       corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Port: 80}}},
	}
}

func TestEnsure(t *testing.T) {
	selector := map[string]string{"app": "db", "role": "leader"}
	start := func(t *testing.T) (Env, *corev1.Service) {
		cluster := fake.NewClientBuilder().Build()
		env := Env{Client: cluster, Live: cluster}
		made, err := Ensure(t.Context(), env, owner("first"), service(selector))
		require.NoError(t, err)
		return env, made
	}

	t.Run("leaves what the API server filled in", func(t *testing.T) {
		env, made := start(t)
		made.Spec.Ports[0].NodePort = 30080
		require.NoError(t, env.Client.Update(t.Context(), made))
		got, err := Ensure(t.Context(), env, owner("first"), service(selector))
		require.NoError(t, err)
		assert.Equal(t, made.ResourceVersion, got.ResourceVersion)
	})
	t.Run("undoes an edit", func(t *testing.T) {
		env, made := start(t)
		made.Spec.Ports[0].Port = 81
		require.NoError(t, env.Client.Update(t.Context(), made))
		got, err := Ensure(t.Context(), env, owner("first"), service(selector))
		require.NoError(t, err)
		assert.EqualValues(t, 80, got.Spec.Ports[0].Port)
	})
	t.Run("removes what is no longer wanted", func(t *testing.T) {
		env, _ := start(t)
		got, err := Ensure(t.Context(), env, owner("first"), service(map[string]string{"app": "db"}))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"app": "db"}, got.Spec.Selector)
	})
	t.Run("does not write on the word of a cache that is behind", func(t *testing.T) {
		env, made := start(t)
		env.Client = fake.NewClientBuilder().Build()
		got, err := Ensure(t.Context(), env, owner("first"), service(selector))
		require.NoError(t, err)
		assert.Equal(t, made.ResourceVersion, got.ResourceVersion)
		var written corev1.ServiceList
		require.NoError(t, env.Client.List(t.Context(), &written))
		assert.Empty(t, written.Items)
	})
	t.Run("waits for the child of an earlier owner to go", func(t *testing.T) {
		env, _ := start(t)
		_, err := Ensure(t.Context(), env, owner("second"), service(selector))
		var wait *Wait
		require.ErrorAs(t, err, &wait)
		assert.Equal(t, "NameInUse", wait.Reason)
	})
}
