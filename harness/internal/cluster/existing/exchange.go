package existing

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// writeTimeout is the API server's own bound on a request.
const writeTimeout = time.Minute

// deniedByRBAC tells the authorizer's 403 from that of a webhook or a quota.
var deniedByRBAC = regexp.MustCompile(`is forbidden: User \\?"|attempting to grant RBAC permissions`)

// exchange is one request on its way through the guard.
type exchange struct {
	*guard

	request *http.Request
	info    *request.RequestInfo
	target  object
	proxy   httputil.ReverseProxy
	// operator is "" for a step or a command.
	operator string
	// privileged means that it goes on with the context's credentials.
	privileged bool

	// noting means that what it creates goes into the ledger.
	noting bool
	// finalizers are those that it adds for an operator.
	finalizers []string
}

func (x *exchange) byHarness() bool { return x.operator == "" && x.request.UserAgent() == kube.Manager }

// write passes on a request that changes something, if that is the run's to change.
func (x *exchange) write(w http.ResponseWriter) {
	ctx, allowed, err := x.request.Context(), true, error(nil)
	if x.info.Verb != "create" || x.info.Subresource != "" {
		allowed, err = x.ledger.mayChange(ctx, x.target)
	}
	if allowed && err == nil {
		err = x.prepare(ctx)
	}
	switch {
	case err != nil:
		fail(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, fmt.Sprintf("guarding %s: %v", x.target, err))
	case !allowed:
		x.refuse(w)
	case x.info.Subresource != "" || x.ledger.covers(x.target):
		x.proxy.ServeHTTP(w, x.request)
	default:
		x.forwardAndNote(w)
	}
}

func (x *exchange) refuse(w http.ResponseWriter) {
	reason := fmt.Sprintf("%s was not made by this run, and the existing backend changes nothing else; "+
		"remove it (with seatrial clean, if an earlier run has left it), or use the sim or kind backend", x.target)
	if !x.byHarness() {
		x.deny(reason)
	}
	w.Header().Set(refusalHeader, reason)
	fail(w, http.StatusForbidden, metav1.StatusReasonForbidden, reason)
}

// prepare does what must come before a write.
func (x *exchange) prepare(ctx context.Context) error {
	x.ledger.noteWrite(x.target.Resource.GroupResource())
	if err := x.webhooks.admit(ctx, x.target.Namespace); err != nil {
		return err
	}
	confines := x.byHarness() && isWebhooks(x.target.Resource)
	if x.info.Subresource != "" || x.request.Method == http.MethodDelete || !confines && x.operator == "" {
		return nil
	}
	body, err := io.ReadAll(x.request.Body)
	if confines {
		body = x.webhooks.confine(body)
	} else {
		x.finalizers = x.ledger.newFinalizers(ctx, x.target, body)
	}
	x.request.Body, x.request.ContentLength, x.request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return err
}

// forwardAndNote sees a write through even if its sender dies, so that nothing
// is created unnoted.
func (x *exchange) forwardAndNote(w http.ResponseWriter) {
	done, open := x.ledger.begin()
	if !open {
		fail(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "the run has ended")
		return
	}
	defer done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.request.Context()), writeTimeout)
	defer cancel()
	x.noting = true
	x.request.Header.Set("Accept", "application/json") // clients decode by the reply's type
	x.request.Header.Del("Accept-Encoding")
	x.proxy.ServeHTTP(w, x.request.WithContext(ctx))
}

func (x *exchange) replied(response *http.Response) error {
	if response.StatusCode < http.StatusMultipleChoices && len(x.finalizers) > 0 {
		x.ledger.edit(func(e *entries) { e.Finalizers = append(e.Finalizers, x.finalizers...) })
	}
	switch {
	case response.StatusCode == http.StatusCreated && x.noting:
		return x.noteCreated(response)
	case response.StatusCode == http.StatusForbidden && x.privileged && x.request.Header.Get("Impersonate-User") == "":
		// The recorder tells for itself of what it may not watch.
		if body, err := reread(response); err != nil || !deniedByRBAC.Match(body) || x.byHarness() && (x.info.Verb == "list" || x.info.Verb == "watch") {
			return err
		}
		x.deny(fmt.Sprintf("the context may not %s %s; grant it those RBAC permissions", x.info.Verb, x.target))
	}
	return nil
}

func (x *exchange) noteCreated(response *http.Response) error {
	body, err := reread(response)
	if err != nil {
		return err
	}
	var created metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &created); err != nil {
		return err
	}
	if created.UID != "" { // a review is not stored
		x.target.Name, x.target.UID = created.Name, created.UID
		x.ledger.note(x.target)
	}
	return nil
}

// reread returns a reply's body, and leaves it to be read again.
func reread(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
