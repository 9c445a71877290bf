package stub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/expression"
)

const maxBody = 1 << 20

// Handler answers HTTP on one port of the pod self. pods gives those of its
// namespace. A request that no answer matches gets an empty 200, as does a
// kubelet's probe, and is reported.
func Handler(stub scenario.Stub, port int, self *corev1.Pod, pods func() []*corev1.Pod, report Report) (http.Handler, error) {
	var answers []*http.ServeMux
	for _, spec := range stub.HTTP {
		if spec.Port != 0 && spec.Port != port {
			continue
		}
		// With a mux for each, order decides, and patterns cannot conflict.
		mux, err := route(answer{StubAnswer: spec, self: self, pods: pods})
		if err != nil {
			return nil, fmt.Errorf("stub answer %s: %w", spec.Path, err)
		}
		answers = append(answers, mux)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.UserAgent(), "kube-probe/") {
			return
		}
		for _, mux := range answers {
			if _, pattern := mux.Handler(r); pattern != "" {
				mux.ServeHTTP(w, r)
				return
			}
		}
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
			report.foreign(port)
			return
		}
		report(fmt.Sprintf("has no answer to %s %s on port %d", r.Method, r.URL.Path, port))
	}), nil
}

func route(a answer) (mux *http.ServeMux, err error) {
	if a.CEL != "" {
		if a.program, err = expression.Compile(a.CEL, "pods", "self", "request"); err != nil {
			return nil, err
		}
	}
	defer func() {
		if bad := recover(); bad != nil { // how net/http refuses a pattern
			err = fmt.Errorf("%v", bad)
		}
	}()
	mux = http.NewServeMux()
	mux.Handle(strings.TrimSpace(strings.ToUpper(a.Method)+" "+a.Path), a)
	return mux, nil
}

type answer struct {
	scenario.StubAnswer

	program *expression.Program
	self    *corev1.Pod
	pods    func() []*corev1.Pod
}

func (a answer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := []byte(a.Body)
	if a.program != nil {
		value, err := a.evaluate(http.MaxBytesReader(w, r.Body, maxBody), r)
		if err == nil && value == nil {
			http.NotFound(w, r)
			return
		}
		if err == nil {
			body, err = json.Marshal(value)
		}
		if err != nil {
			http.Error(w, fmt.Sprintf("stub answer %s: %v", a.Path, err), http.StatusInternalServerError)
			return
		}
	}
	if json.Valid(body) {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
	_, _ = w.Write(body)
}

func (a answer) evaluate(body io.Reader, r *http.Request) (any, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	self, err := runtime.DefaultUnstructuredConverter.ToUnstructured(a.self)
	if err != nil {
		return nil, err
	}
	pods := []any{}
	byName := func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) }
	for _, pod := range slices.SortedFunc(slices.Values(a.pods()), byName) {
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
		if err != nil {
			return nil, err
		}
		if pods = append(pods, object); pod.Name == a.self.Name {
			self = object // as it is now
		}
	}
	return a.program.Eval(map[string]any{"pods": pods, "self": self, "request": a.describe(r, string(text))})
}

var wildcard = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)

func (a answer) describe(r *http.Request, body string) map[string]any {
	params, query, headers := map[string]string{}, map[string]string{}, map[string]string{}
	for _, match := range wildcard.FindAllStringSubmatch(a.Path, -1) {
		params[match[1]] = r.PathValue(match[1])
	}
	for name, values := range r.URL.Query() {
		query[name] = values[0]
	}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = values[0]
	}
	return map[string]any{"method": r.Method, "path": r.URL.Path, "params": params, "query": query, "headers": headers, "body": body}
}
