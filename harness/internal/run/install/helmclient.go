package install

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// nameHelm keeps Helm from taking the program's name as its field manager,
// which would hide its conflicts with the scenario's own writes.
var nameHelm = sync.OnceFunc(func() { helmkube.ManagedFieldsManager = "helm" })

// helmConfig returns a Helm that knows nothing of the user's files, and whose
// requests end with ctx.
func (r *release) helmConfig(ctx context.Context) (*action.Configuration, error) {
	nameHelm()
	config := rest.CopyConfig(r.set.env.Kube.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return patientTransport{ctx, next} })
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(client)
	helm := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return helm, helm.Init(helmClient{config, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached), r.spec.Namespace}, r.spec.Namespace, "secret")
}

// helmClient is a genericclioptions.RESTClientGetter in memory.
type helmClient struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
	namespace string
}

func (c helmClient) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c helmClient) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c helmClient) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c helmClient) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{
		Context: clientcmdapi.Context{Namespace: c.namespace},
	})
}

// patientTransport carries Helm, which gives up at the first error, across a
// restart of the API server.
type patientTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t patientTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	attempts := 0
	err = kube.Retry(t.ctx, func() (err error) {
		attempts++
		attempt := request.Clone(request.Context())
		if request.GetBody != nil {
			if attempt.Body, err = request.GetBody(); err != nil {
				return err
			}
		}
		response, err = t.next.RoundTrip(attempt) //nolint:bodyclose // the caller's to close
		if query := request.URL.Query(); err != nil || query.Has("watch") || query.Has("follow") {
			return err
		}
		// The connection can also break in the middle of the reply.
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(body))
		return err
	})
	if err != nil {
		return nil, err
	}
	if attempts > 1 && request.Method == http.MethodDelete && response.StatusCode == http.StatusNotFound {
		// An earlier attempt took effect, and only its reply was lost.
		response.StatusCode, response.ContentLength = http.StatusOK, -1
		response.Header.Set("Content-Type", "application/json")
		response.Body = io.NopCloser(strings.NewReader(`{"apiVersion":"v1","kind":"Status","status":"Success"}`))
	}
	return response, nil
}
