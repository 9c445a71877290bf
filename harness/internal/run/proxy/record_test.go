package proxy

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/seatrial/seatrial/harness/internal/history"
)

var stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "db-x7", Namespace: "ns", UID: "u1", ResourceVersion: "42"}}

func TestRecordsWhatTheReplyTells(t *testing.T) {
	taken := apierrors.NewAlreadyExists(corev1.Resource("configmaps"), "db").Status()
	for _, mediaType := range mediaTypes {
		t.Run(mediaType+"/create", func(t *testing.T) {
			r := newRig(t, answer(http.StatusCreated, stored))
			got, err := r.core(t, mediaType).ConfigMaps("ns").Create(t.Context(),
				&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "db-"}}, metav1.CreateOptions{DryRun: []string{"All"}})
			require.NoError(t, err)
			assert.Equal(t, stored.ObjectMeta, got.ObjectMeta)
			assert.Equal(t, []history.Request{{
				Operator: "op", Instance: "op", Verb: "create", Resource: "configmaps", Namespace: "ns", Name: "db-x7",
				DryRun: true, Code: 201, UID: "u1", ResourceVersion: "42",
			}}, r.recorded())
		})
		t.Run(mediaType+"/rejected create", func(t *testing.T) {
			r := newRig(t, answer(http.StatusConflict, &taken))
			_, err := r.core(t, mediaType).ConfigMaps("ns").Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "db"}}, metav1.CreateOptions{})
			assert.True(t, apierrors.IsAlreadyExists(err), err)
			assert.Equal(t, []history.Request{{
				Operator: "op", Instance: "op", Verb: "create", Resource: "configmaps", Namespace: "ns", Name: "db",
				Code: 409, Reason: "AlreadyExists", Message: `configmaps "db" already exists`,
			}}, r.recorded())
		})
		t.Run(mediaType+"/delete", func(t *testing.T) {
			r := newRig(t, answer(http.StatusOK, &metav1.Status{Status: metav1.StatusSuccess, Details: &metav1.StatusDetails{UID: "u1"}}))
			require.NoError(t, r.core(t, mediaType).Namespaces().Delete(t.Context(), "ns", metav1.DeleteOptions{}))
			assert.Equal(t, []history.Request{{Operator: "op", Instance: "op", Verb: "delete", Resource: "namespaces", Name: "ns", Code: 200, UID: "u1"}}, r.recorded())
		})
	}
}

func TestRecordsTheHolderOfAWrittenLock(t *testing.T) {
	lock := stored.DeepCopy()
	lock.Annotations = map[string]string{resourcelock.LeaderElectionRecordAnnotationKey: `{"holderIdentity":"me"}`}
	for _, mediaType := range mediaTypes {
		r := newRig(t, answer(http.StatusOK, lock))
		_, err := r.core(t, mediaType).ConfigMaps("ns").Update(t.Context(), lock, metav1.UpdateOptions{})
		require.NoError(t, err)
		_, err = r.core(t, mediaType).ConfigMaps("ns").Get(t.Context(), lock.Name, metav1.GetOptions{})
		require.NoError(t, err)
		require.Len(t, r.recorded(), 2)
		assert.Equal(t, "me", r.recorded()[0].Holder, mediaType)
		assert.Empty(t, r.recorded()[1].Holder, "a candidate reads another's lock")
	}
}

func TestRecordsWhatTheURLTells(t *testing.T) {
	for url, want := range map[string]history.Request{
		"/apis":                                  {Verb: "get", Path: "/apis"},
		"/api/v1/pods?resourceVersion=0":         {Verb: "list", Resource: "pods", Cached: true},
		"/api/v1/pods?resourceVersion=7&watch=1": {Verb: "watch", Resource: "pods"},
		"/apis/apps/v1/namespaces/ns/statefulsets/db/scale": {
			Verb: "get", Group: "apps", Resource: "statefulsets", Subresource: "scale", Namespace: "ns", Name: "db",
		},
	} {
		r := newRig(t, func(http.ResponseWriter, *http.Request) {})
		_, err := fetch(clientOf(t, r.proxied, "h2"), r.proxied.Host+url)
		require.NoError(t, err)
		want.Operator, want.Instance, want.Code = "op", "op", 200
		assert.Equal(t, []history.Request{want}, r.recorded(), url)
	}
}

func TestPassesOnlyTheOperatorsOwnToken(t *testing.T) {
	seen := make(chan []string, 1)
	r := newRig(t, func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header["Authorization"] })
	bound := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"kubernetes.io":{"pod":{"name":"op-5d9"}}}`)) + ".c2ln"
	for token, want := range map[string][]string{bound: {"Bearer " + bound}, "": nil} {
		r.proxied.BearerToken = token
		_, err := fetch(clientOf(t, r.proxied, "http/1.1"), r.proxied.Host+"/api")
		require.NoError(t, err)
		assert.Equal(t, want, <-seen)
	}
	assert.ElementsMatch(t, []string{"op-5d9", "op"}, []string{r.recorded()[0].Instance, r.recorded()[1].Instance})
}

func TestReadsRepliesOfAServerThatCompresses(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		var object runtime.Object = &corev1.ConfigMapList{Items: []corev1.ConfigMap{*stored}}
		if strings.HasSuffix(r.URL.Path, stored.Name) {
			object = stored
		}
		if r.Header.Get("Accept-Encoding") != "gzip" {
			answer(http.StatusOK, object)(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		zipped := gzip.NewWriter(w)
		_, _ = zipped.Write(encode(r, object))
		_ = zipped.Close()
	})
	client := r.core(t, runtime.ContentTypeJSON).ConfigMaps("ns")
	_, err := client.Get(t.Context(), stored.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "42", r.recorded()[0].ResourceVersion)
	list, err := client.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Len(t, list.Items, 1)
}

func TestKeepsTheValuesOfARejectedSecretOutOfTheHistory(t *testing.T) {
	invalid := apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "db", field.ErrorList{
		field.Invalid(field.NewPath("patch"), `{"stringData":{"password":"hunter2"}}`, "unknown field"),
		field.Forbidden(field.NewPath("data"), "field is immutable"),
	}).Status()
	r := newRig(t, answer(http.StatusUnprocessableEntity, &invalid))
	_, err := r.core(t, runtime.ContentTypeJSON).Secrets("ns").Update(t.Context(), &corev1.Secret{ObjectMeta: stored.ObjectMeta}, metav1.UpdateOptions{})
	assert.ErrorContains(t, err, "hunter2")
	assert.NotContains(t, r.recorded()[0].Message, "hunter2")
	assert.Contains(t, r.recorded()[0].Message, "data: Forbidden: field is immutable")
}

func TestCarriesABodyTooLargeToRead(t *testing.T) {
	large := stored.DeepCopy()
	large.Data = map[string]string{"k": strings.Repeat("x", maxBody+1)}
	r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = w.Write(body)
	})
	got, err := r.core(t, runtime.ContentTypeJSON).ConfigMaps("ns").Create(t.Context(), large, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.Len(t, got.Data["k"], maxBody+1)
}
