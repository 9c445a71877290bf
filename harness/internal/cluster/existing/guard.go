package existing

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// refusalHeader carries the reason of a refusal that is the guard's, not the cluster's.
const refusalHeader = "Seatrial-Refusal"

// writeTimeout is the API server's own bound on a request.
const writeTimeout = time.Minute

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// guard is a proxy that notes what a run creates, and refuses to change anything else.
type guard struct {
	token  string
	ledger *ledger
	// asUser forwards with the context's credentials, and asCaller with the request's own.
	asUser, asCaller httputil.ReverseProxy
}

func newGuard(config *rest.Config, token string, ledger *ledger) (g *guard, err error) {
	g = &guard{token: token, ledger: ledger}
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
	proxy := g.asCaller
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+g.token)) == 1 {
		proxy = g.asUser
		r.Header.Del("Authorization")
	}
	info, err := requests.NewRequestInfo(r)
	if err != nil {
		fail(w, http.StatusBadRequest, metav1.StatusReasonBadRequest, err.Error())
		return
	}
	if !changes(r, info) {
		proxy.ServeHTTP(w, r)
		return
	}
	target := targetOf(info)
	if info.Verb != "create" || info.Subresource != "" {
		if allowed, err := g.ledger.mayChange(r.Context(), target); err != nil {
			fail(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, fmt.Sprintf("check who made %s: %v", target, err))
			return
		} else if !allowed {
			reason := fmt.Sprintf("%s was not made by this run, and the existing backend changes nothing else; remove it, or use the sim or kind backend", target)
			w.Header().Set(refusalHeader, reason)
			fail(w, http.StatusForbidden, metav1.StatusReasonForbidden, reason)
			return
		}
	}
	if info.Subresource != "" || g.ledger.covers(target) {
		proxy.ServeHTTP(w, r)
		return
	}
	g.forwardAndNote(w, r, proxy, target)
}

// forwardAndNote sees a write through even if its sender dies, so that nothing
// is created unnoted.
func (g *guard) forwardAndNote(w http.ResponseWriter, r *http.Request, proxy httputil.ReverseProxy, target object) {
	done, open := g.ledger.begin()
	if !open {
		fail(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "the run has ended")
		return
	}
	defer done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), writeTimeout)
	defer cancel()
	r.Header.Set("Accept", "application/json") // clients decode by the reply's type
	r.Header.Del("Accept-Encoding")
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode != http.StatusCreated {
			return nil
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil {
			return err
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
		var created metav1.PartialObjectMetadata
		if err := json.Unmarshal(body, &created); err != nil {
			return err
		}
		if created.UID != "" { // a review is not stored
			target.name, target.uid = created.Name, created.UID
			g.ledger.note(target)
		}
		return nil
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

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
		resource:  schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		namespace: info.Namespace,
		name:      info.Name,
	}
	if target.resource == namespaces {
		target.namespace = ""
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
