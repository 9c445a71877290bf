package install

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// webhookGrace bounds the wait for an install's webhooks, which is not a
// verdict: an operator that is unready on purpose serves none.
const webhookGrace = 30 * time.Second

// clientConfigs returns the places where obj tells the API server whom to call.
func clientConfigs(obj *unstructured.Unstructured) []map[string]any {
	var configs []map[string]any
	add := func(config map[string]any) {
		if config["service"] != nil || config["url"] != nil {
			configs = append(configs, config)
		}
	}
	switch group := obj.GroupVersionKind().Group; {
	case kube.IsCRD(obj):
		add(mapAt(obj.Object, "spec", "conversion", "webhook", "clientConfig"))
	case group == "apiregistration.k8s.io":
		add(mapAt(obj.Object, "spec"))
	case group == admissionregistrationv1.GroupName:
		for _, webhook := range mapsAt(obj.Object, "webhooks") {
			add(mapAt(webhook, "clientConfig"))
		}
	}
	return configs
}

// isCalled reports whether obj makes the API server call anybody. A CRD with one
// version has nothing to convert, and its webhook is often left without a CA.
func isCalled(obj *unstructured.Unstructured) bool {
	return len(clientConfigs(obj)) > 0 && (!kube.IsCRD(obj) || len(mapsAt(obj.Object, "spec", "versions")) > 1)
}

// awaitWebhooks returns once the API server can call the release's webhooks.
// A write that comes sooner would pass by those whose failures are ignored.
func (r *release) awaitWebhooks(ctx context.Context) {
	if len(r.workloads) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, webhookGrace)
	defer cancel()
	for _, obj := range r.objects {
		// No watch tells when a server begins to listen.
		for isCalled(obj) && ctx.Err() == nil && !r.set.callable(ctx, obj) {
			pause(ctx, 100*time.Millisecond)
		}
	}
}

// callable reads obj again, since some operators fill in their own CA bundle.
func (s *Set) callable(ctx context.Context, obj *unstructured.Unstructured) bool {
	live, _, err := s.live(ctx, obj)
	if live == nil {
		return err == nil
	}
	for _, config := range clientConfigs(live) {
		service, err := decode[admissionregistrationv1.ServiceReference](mapAt(config, "service"))
		if err != nil || service.Name == "" {
			continue
		}
		if config["caBundle"] == nil && config["insecureSkipTLSVerify"] != true || !s.answers(ctx, service) {
			return false
		}
	}
	return true
}

// answers has the API server dial a Service. Any reply of the server's own will do.
func (s *Set) answers(ctx context.Context, service *admissionregistrationv1.ServiceReference) bool {
	port := strconv.Itoa(int(ptr.Deref(service.Port, 443)))
	_, err := s.env.Kube.CoreV1().Services(service.Namespace).ProxyGet("https", service.Name, port, "/", nil).DoRaw(ctx)
	var status apierrors.APIStatus
	return err == nil || errors.As(err, &status) && status.Status().Code < http.StatusInternalServerError
}
