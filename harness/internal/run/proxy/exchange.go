package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
)

// errWithheld keeps a reply from the operator.
var errWithheld = errors.New("reply withheld")

// exchange is one request on its way through the proxy.
type exchange struct {
	proxy    *Proxy
	conn     *conn
	call     Call
	began    time.Time
	fate     Disturbance
	recorded bool
}

func (p *Proxy) serve(listener *listener, w http.ResponseWriter, r *http.Request) {
	p.serving.RLock()
	defer p.serving.RUnlock()
	x := &exchange{proxy: p, conn: connOf(r.Context()), call: callOf(listener.operator, r), began: time.Now()}
	if !x.call.stream() {
		p.inFlight.Add(1)
		defer p.inFlight.Add(-1)
		select {
		case listener.slots <- struct{}{}:
			defer func() { <-listener.slots }()
		case <-r.Context().Done():
			abort()
		}
	}
	if x.conn.pass() != nil || r.Context().Err() != nil || x.readName(r) != nil {
		abort()
	}
	x.consult(r)
	switch {
	case x.conn.pass() != nil:
		abort()
	case x.fate.Status != nil && !x.fate.Lose:
		x.call.Code, x.call.Reason, x.call.Message = int(x.fate.Status.Code), string(x.fate.Status.Reason), x.fate.Status.Message
		x.record()
		writeStatus(w, *x.fate.Status)
	default:
		(&httputil.ReverseProxy{
			Rewrite: x.rewrite, Transport: x, ModifyResponse: x.replied, ErrorHandler: x.failed,
			BufferPool: p.buffers, ErrorLog: quiet,
		}).ServeHTTP(w, r)
	}
}

// abort resets an HTTP/2 stream, or closes an HTTP/1.1 connection.
func abort() { panic(http.ErrAbortHandler) }

// readName finds the name of what a create would make, so that hooks can match it.
func (x *exchange) readName(r *http.Request) error {
	if x.call.Verb != "create" || x.call.Name != "" {
		return nil
	}
	data, err := peek(&r.Body)
	object, _ := decode(data)
	x.call.Name = cmp.Or(object.Name, object.GenerateName)
	return err
}

// consult asks the hooks what becomes of the request, until one ends it.
func (x *exchange) consult(r *http.Request) {
	for _, hook := range x.proxy.hooksOf(x.call.Operator) {
		if hook.Request != nil && !x.doomed() {
			x.suffer(hook, hook.Request(r.Context(), x.call))
		}
	}
}

func (x *exchange) suffer(hook *Hook, d Disturbance) {
	if d.Delayed || d.Lose || d.Status != nil {
		x.call.Fault = hook.Fault
	}
	x.fate.Status, x.fate.Lose, x.fate.Version = d.Status, d.Lose, cmp.Or(x.fate.Version, d.Version)
}

func (x *exchange) doomed() bool { return x.fate.Lose || x.fate.Status != nil }

func (x *exchange) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(x.proxy.upstream.url)
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.Out.Header.Set(cluster.OperatorHeader, url.QueryEscape(x.call.Operator))
	// The proxy reads these replies, and a server is always free not to compress.
	if x.call.single() || x.call.Verb == "watch" {
		r.Out.Header.Del("Accept-Encoding")
	}
}

// RoundTrip asks the API server, for an old view if a hook wants one and it is to be had.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	if x.fate.Version != "" && x.call.Cached {
		if reply := x.proxy.upstream.rewind(r, x.call, x.fate.Version); reply != nil {
			x.call.Rewound = true
			return reply, nil
		}
	}
	return x.proxy.upstream.RoundTrip(r)
}

func (x *exchange) replied(reply *http.Response) error {
	x.call.Code = reply.StatusCode
	if x.call.single() || reply.StatusCode >= http.StatusBadRequest {
		data, err := peek(&reply.Body)
		if err != nil {
			return err
		}
		x.call.readReply(data)
	}
	for _, hook := range x.proxy.hooksOf(x.call.Operator) {
		if hook.Reply != nil && !x.doomed() {
			x.suffer(hook, hook.Reply(x.call))
		}
	}
	x.record()
	if x.doomed() {
		return errWithheld
	}
	switch {
	case x.call.Verb != "watch":
	case reply.StatusCode == http.StatusOK:
		x.proxy.follow(x.call, reply)
	case reply.StatusCode == http.StatusSwitchingProtocols:
		x.proxy.followWebSocket(x.call, reply)
	}
	return nil
}

// failed shows the operator what it would have seen without the proxy. A status
// such as 502 would be one that no API server sent.
func (x *exchange) failed(w http.ResponseWriter, _ *http.Request, err error) {
	x.record()
	if errors.Is(err, errWithheld) && x.fate.Status != nil {
		writeStatus(w, *x.fate.Status)
		return
	}
	x.conn.mirror(err)
	abort()
}

func (x *exchange) record() {
	if x.recorded {
		return
	}
	x.recorded = true
	x.call.Took = time.Since(x.began)
	request := x.call.Request
	x.proxy.history.Record(history.Record{Request: &request})
	for _, hook := range x.proxy.hooksOf(x.call.Operator) {
		if hook.Recorded != nil {
			hook.Recorded(x.call)
		}
	}
}

// writeStatus answers in JSON, which every client reads whatever it prefers.
func writeStatus(w http.ResponseWriter, status metav1.Status) {
	status.Kind, status.APIVersion = "Status", "v1"
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // an operator that has left needs no answer
}
