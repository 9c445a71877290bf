package fault

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// deletePod is one request, which the client does not try again.
func (r *rig) deletePod(name string) error {
	return r.client.CoreV1().RESTClient().Delete().Namespace("ns").Resource("pods").Name(name).MaxRetries(0).Do(r.Context()).Error()
}

// failures deletes n pods, and says which requests failed.
func (r *rig) failures(n int) (failed []int) {
	for i := range n {
		if r.deletePod("db") != nil {
			failed = append(failed, i)
		}
	}
	return failed
}

func TestMatches(t *testing.T) {
	call := func(verb, group, resource, subresource string) proxy.Call {
		return proxy.Call{Request: history.Request{Verb: verb, Group: group, Resource: resource, Subresource: subresource, Name: "db-0"}}
	}
	streamingList := call("watch", "", "pods", "")
	streamingList.StreamingList = true
	lease := call("update", "coordination.k8s.io", "leases", "")
	for name, test := range map[string]struct {
		want    scenario.Requests
		call    proxy.Call
		matches bool
	}{
		"anything":                {scenario.Requests{}, call("update", "", "pods", "status"), true},
		"a glob":                  {scenario.Requests{Name: "db-*"}, call("get", "", "pods", ""), true},
		"another name":            {scenario.Requests{Name: "db"}, call("get", "", "pods", ""), false},
		"a subresource":           {scenario.Requests{Resource: "pods/status"}, call("patch", "", "pods", "status"), true},
		"an unnamed subresource":  {scenario.Requests{Resource: "pods"}, call("patch", "", "pods", "status"), false},
		"a group":                 {scenario.Requests{Resource: "dbs.example.com/status"}, call("patch", "example.com", "dbs", "status"), true},
		"another group":           {scenario.Requests{Resource: "dbs.example.org"}, call("patch", "example.com", "dbs", ""), false},
		"an unnamed lease":        {scenario.Requests{Verb: "update"}, lease, false},
		"a named lease":           {scenario.Requests{Resource: "leases"}, lease, true},
		"an unnamed Event":        {scenario.Requests{Verb: "create"}, call("create", "", "events", ""), false},
		"discovery":               {scenario.Requests{Verb: "get"}, call("get", "", "", ""), false},
		"an unnamed watch":        {scenario.Requests{Resource: "pods"}, call("watch", "", "pods", ""), false},
		"a named watch":           {scenario.Requests{Verb: "watch"}, call("watch", "", "pods", ""), true},
		"a streaming list's list": {scenario.Requests{Verb: "list"}, streamingList, true},
	} {
		assert.Equal(t, test.matches, matches(test.want, test.call), name)
	}
}

func TestAPIFaultHitsExactlyTheChosenRequests(t *testing.T) {
	var served atomic.Int32
	r := mockRig(t, Env{}, func(*http.Request) { served.Add(1) })
	r.start(scenario.Fault{API: &scenario.APIFault{Status: 500, After: 2, Times: 2}})
	assert.Equal(t, []int{2, 3}, r.failures(6))
	assert.EqualValues(t, 4, served.Load())
	r.eventually(func() bool { return r.latest().Healed }, "it ends by itself")
	assert.Equal(t, []history.FaultPhase{history.Firing, history.Fired, history.Healed}, r.phases())
}

func TestAPIFaultAnswersAsAnAPIServerDoes(t *testing.T) {
	for code, reason := range map[int]metav1.StatusReason{
		400: metav1.StatusReasonBadRequest, 401: metav1.StatusReasonUnauthorized, 403: metav1.StatusReasonForbidden,
		404: metav1.StatusReasonNotFound, 409: metav1.StatusReasonConflict, 410: metav1.StatusReasonExpired,
		422: metav1.StatusReasonInvalid, 429: metav1.StatusReasonTooManyRequests, 500: metav1.StatusReasonInternalError,
		503: metav1.StatusReasonServiceUnavailable, 504: metav1.StatusReasonTimeout,
	} {
		r := mockRig(t, Env{}, nil)
		r.start(scenario.Fault{API: &scenario.APIFault{Status: code}})
		err := r.deletePod("db")
		assert.Equal(t, reason, apierrors.ReasonForError(err), code)
		_, retry := apierrors.SuggestsClientDelay(err)
		assert.Equal(t, code == http.StatusTooManyRequests, retry, code)
		r.heal(true)
		assert.NoError(t, r.deletePod("db"))
	}
}

func TestALostReplyIsThatOfARequestThatTookEffect(t *testing.T) {
	var served atomic.Int32
	r := mockRig(t, Env{}, func(*http.Request) { served.Add(1) })
	r.start(scenario.Fault{API: &scenario.APIFault{LoseReply: true, Times: 1}})
	assert.True(t, apierrors.IsNotFound(r.deletePod("missing")))
	assert.Equal(t, []int{0}, r.failures(2))
	assert.EqualValues(t, 3, served.Load())
	r.heal(true)

	r.start(scenario.Fault{API: &scenario.APIFault{LoseReply: true, Status: 504}})
	assert.True(t, apierrors.IsTimeout(r.deletePod("db")))
	assert.EqualValues(t, 4, served.Load())
}

func TestADelayedRequestIsInFlightUntilTheHeal(t *testing.T) {
	r := mockRig(t, Env{}, nil)
	r.start(scenario.Fault{API: &scenario.APIFault{Delay: time.Hour}})
	done := make(chan error, 1)
	go func() { done <- r.deletePod("db") }()
	r.eventually(func() bool { return r.latest().Fired }, "fired")
	assert.Never(t, func() bool { return len(done) > 0 }, 100*time.Millisecond, tick)
	assert.Equal(t, 1, r.env.Proxy.InFlight())
	r.heal(true)
	require.NoError(t, <-done)
}

func TestTheSeedDecidesWhichRequestsAreHit(t *testing.T) {
	execute := func(seed int64) []int {
		r := mockRig(t, Env{Seed: seed}, nil)
		r.start(scenario.Fault{API: &scenario.APIFault{Status: 503, Percent: 50}})
		return r.failures(40)
	}
	first := execute(7)
	assert.InDelta(t, 20, len(first), 10)
	assert.Equal(t, first, execute(7))
	assert.NotEqual(t, first, execute(8))
}

func TestAnAPIFaultThatMatchedNothingHasNotFired(t *testing.T) {
	r := mockRig(t, Env{}, nil)
	r.start(scenario.Fault{API: &scenario.APIFault{Requests: scenario.Requests{Resource: "services"}, Status: 500}})
	assert.Empty(t, r.failures(2))
	assert.Equal(t, []string{"no request matched: services"}, r.heal(false).Proof)
}
