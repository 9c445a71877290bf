package proxy

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Call is a request of an operator, as far as it has got.
type Call struct {
	history.Request
	// StreamingList marks a watch that stands in for a list.
	StreamingList bool
	// Rewound marks a read that was answered from an old version.
	Rewound bool
}

// CarriedOut reports whether the API server did what was asked.
func (c Call) CarriedOut() bool { return c.Code != 0 && c.Code < http.StatusBadRequest && !c.DryRun }

// String is such as "update pods/status db-0".
func (c Call) String() string {
	resource := strings.TrimSuffix(c.Resource+"/"+c.Subresource, "/")
	return strings.TrimSpace(c.Verb + " " + c.Path + resource + " " + c.Name)
}

// stream reports whether the reply may go on for ever.
func (c Call) stream() bool {
	return c.Verb == "watch" || slices.Contains([]string{"exec", "attach", "portforward", "log", "proxy"}, c.Subresource)
}

// single reports whether a good reply is one object.
func (c Call) single() bool {
	return c.Resource != "" && !c.stream() && c.Verb != "list" && c.Verb != "deletecollection"
}

var requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// callOf reads what a request's URL and headers tell.
func callOf(operator string, r *http.Request) Call {
	call := Call{Request: history.Request{Operator: operator, Instance: operator}}
	if pod := podOf(r.Header.Get("Authorization")); pod != "" {
		call.Instance = pod
	}
	info, err := requestInfos.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest {
		call.Verb, call.Path = strings.ToLower(r.Method), r.URL.Path
		return call
	}
	call.Verb, call.Group, call.Resource, call.Subresource = info.Verb, info.APIGroup, info.Resource, info.Subresource
	call.Namespace, call.Name = info.Namespace, info.Name
	if call.Group == "" && call.Resource == "namespaces" {
		call.Namespace = "" // RequestInfo puts a namespace inside itself
	}
	if slices.Contains([]string{"exec", "attach", "portforward"}, call.Subresource) {
		call.Verb = "create" // also over WebSocket, where the method is GET
	}
	query := r.URL.Query()
	call.DryRun = query.Get("dryRun") != ""
	call.Cached = (call.Verb == "list" || call.Verb == "watch") && query.Get("resourceVersion") == "0"
	call.StreamingList, _ = strconv.ParseBool(query.Get("sendInitialEvents"))
	return call
}

// podOf returns the pod that a service account's token is bound to, if any. It
// is the API server that verifies the token.
func podOf(authorization string) string {
	parts := strings.Split(authorization, ".")
	if len(parts) != 3 {
		return ""
	}
	var pvcs struct {
		Kubernetes struct{ Pod struct{ Name string } } `json:"kubernetes.io"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &pvcs) != nil {
		return ""
	}
	return pvcs.Kubernetes.Pod.Name
}
