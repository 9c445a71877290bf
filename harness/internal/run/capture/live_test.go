package capture

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
)

// served is an API server with an old and a new resource, on two pages, that forbids one kind.
func served(t *testing.T, forbidden string) (config *rest.Config, asked func() []string) {
	resources := func(version string, kinds ...string) string {
		var all []string
		for _, kind := range kinds {
			all = append(all, fmt.Sprintf(`{"name": "%ss", "kind": %q, "namespaced": %t, "verbs": ["list", "watch"]}`, strings.ToLower(kind), kind, kind != "Node"))
		}
		return fmt.Sprintf(`{"kind": "APIResourceList", "groupVersion": %q, "resources": [%s]}`, version, strings.Join(all, ","))
	}
	const version = `{"groupVersion": "example.com/v1", "version": "v1"}`
	answers := map[string]string{
		"/api": `{"kind": "APIVersions", "versions": ["v1"]}`, "/api/v1": resources("v1", "Pod", "Secret", "Node"),
		"/apis":                `{"kind": "APIGroupList", "groups": [{"name": "example.com", "versions": [` + version + `], "preferredVersion": ` + version + `}]}`,
		"/apis/example.com/v1": resources("example.com/v1", "Cache"),
		"/apis/example.com/v1/namespaces/db/caches": `{"metadata": {"continue": "2"}, "items": [
			{"metadata": {"name": "new", "namespace": "db", "creationTimestamp": "2025-03-01T10:00:58Z"}, "status": {"phase": "Pending"}}]}`,
		"/apis/example.com/v1/namespaces/db/caches2": `{"items": [
			{"metadata": {"name": "old", "namespace": "db", "creationTimestamp": "2025-03-01T10:00:00Z"}, "status": {"phase": "Pending"}}]}`,
	}
	var mu sync.Mutex
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, r.Method+" "+r.URL.Path)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Date", "Sat, 01 Mar 2025 10:01:00 GMT")
		if strings.HasSuffix(r.URL.Path, forbidden) {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, cmp.Or(answers[r.URL.Path+r.FormValue("continue")], "{}"))
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}, func() []string { server.Close(); return requests }
}

func explainLive(t *testing.T, config *rest.Config) snapshot.Result {
	query := snapshot.Query{Namespace: "db"}
	taken, err := Live(t.Context(), config, query)
	require.NoError(t, err)
	result, err := taken.Explain(query)
	require.NoError(t, err)
	return result
}

func TestLiveOnlyReadsAndGoesByTheClustersClock(t *testing.T) {
	config, asked := served(t, "nodes")
	result := explainLive(t, config)
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "Cache/old", result.Findings[0].Object)
	assert.Equal(t, []string{"Cache/new"}, result.Changing)
	assert.Equal(t, []snapshot.Gap{{What: "nodes", Why: "not allowed"}}, result.Gaps)
	for _, request := range asked() {
		assert.Regexp(t, "^GET ", request)
		assert.NotContains(t, request, "secrets")
	}
}

func TestAKindThatMayNotBeReadCanHideAStuckResource(t *testing.T) {
	config, _ := served(t, "caches")
	result := explainLive(t, config)
	assert.True(t, result.Blind())
	assert.False(t, result.Stuck())
}
