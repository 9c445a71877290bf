package existing

import (
	"crypto/subtle"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// refusalHeader carries the reason of a refusal that is the guard's, not the cluster's.
const refusalHeader = "Seatrial-Refusal"

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// guard is a proxy that notes what a run creates, and refuses to change anything else.
type guard struct {
	token    string
	ledger   *ledger
	webhooks *confinement
	// asUser forwards with the context's credentials, and asCaller with the request's own.
	asUser, asCaller httputil.ReverseProxy
	// denied has the first request that was denied only because the cluster is shared.
	denied atomic.Pointer[string]
}

func newGuard(config *rest.Config, token string, ledger *ledger) (g *guard, err error) {
	g = &guard{token: token, ledger: ledger, webhooks: &confinement{ledger: ledger}}
	if g.asUser, err = forwarder(rest.CopyConfig(config)); err != nil {
		return nil, err
	}
	g.asCaller, err = forwarder(rest.AnonymousClientConfig(config))
	return g, err
}

func forwarder(config *rest.Config) (httputil.ReverseProxy, error) {
	config.NextProtos = []string{"http/1.1"} // exec upgrades its connection
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return httputil.ReverseProxy{}, err
	}
	transport, err := rest.TransportFor(config)
	return httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			fail(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, err.Error())
		},
	}, err
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, err := requests.NewRequestInfo(r)
	if err != nil {
		fail(w, http.StatusBadRequest, metav1.StatusReasonBadRequest, err.Error())
		return
	}
	x := &exchange{guard: g, request: r, info: info, target: targetOf(info), proxy: g.asCaller, operator: r.Header.Get(cluster.OperatorHeader)}
	r.Header.Del(cluster.OperatorHeader)
	if x.privileged = subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+g.token)) == 1; x.privileged {
		x.proxy = g.asUser
		r.Header.Del("Authorization")
	}
	x.proxy.ModifyResponse = x.replied
	if changes(r, info) {
		x.write(w)
	} else {
		x.proxy.ServeHTTP(w, r)
	}
}

func (g *guard) deny(why string) { g.denied.CompareAndSwap(nil, &why) }

func (g *guard) hindrance() string { return ptr.Deref(g.denied.Load(), "") }

func changes(r *http.Request, info *request.RequestInfo) bool {
	if !info.IsResourceRequest {
		return false
	}
	if slices.Contains([]string{"exec", "attach", "portforward"}, info.Subresource) {
		return true
	}
	// A delete takes its options from its body, if it has one.
	dryRun := r.URL.Query().Has("dryRun") && r.Method != http.MethodDelete && info.Subresource == ""
	return r.Method != http.MethodGet && r.Method != http.MethodHead && !dryRun
}

func targetOf(info *request.RequestInfo) object {
	target := object{
		Resource:  schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		Namespace: info.Namespace,
		Name:      info.Name,
	}
	if target.Resource == namespaces {
		target.Namespace = ""
	}
	return target
}

func fail(w http.ResponseWriter, code int32, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: code, Reason: reason, Message: message,
	})
}

// refusalsAsErrors makes a refused step of the harness a skipped run, not the
// operator's failure. Other clients get the 403.
type refusalsAsErrors struct{ next http.RoundTripper }

func (t refusalsAsErrors) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err != nil || response.Header.Get(refusalHeader) == "" || r.UserAgent() != kube.Manager {
		return response, err
	}
	_ = response.Body.Close()
	return nil, &cluster.UnsupportedError{Reason: response.Header.Get(refusalHeader)}
}
