package install

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

const podWebhookName = "operators.seatrial.dev"

// podWebhook has the API server show the harness each new pod that is no operator's yet.
type podWebhook struct {
	kube *kube.Client
	// mutate reports whether it has changed the pod's labels or containers.
	mutate func(ctx context.Context, pod *unstructured.Unstructured) (bool, error)
	server *http.Server
	// called is closed by the API server's first call.
	called chan struct{}
	once   sync.Once
}

// open returns once the API server calls the webhook. close is due even after an error.
func (w *podWebhook) open(ctx context.Context, c cluster.Cluster) error {
	w.called = make(chan struct{})
	w.server = &http.Server{Handler: w, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)}
	listener, err := c.Listen(context.WithoutCancel(ctx), cluster.FromPods)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(listener.Addr().String())
	pair, err := new(authority).issue(certRequest{hosts: []string{host}, algorithm: x509.ECDSA})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	certificate, err := tls.X509KeyPair(pair.cert, pair.key)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	w.server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	go func() { _ = w.server.ServeTLS(listener, "", "") }() // the API server reports one that is down

	configuration, err := encode(podWebhookConfiguration("https://"+listener.Addr().String()+"/", pair.ca))
	if err != nil {
		return err
	}
	if _, err := w.kube.Apply(ctx, configuration); err != nil {
		return err
	}
	return w.awaitCall(ctx)
}

func podWebhookConfiguration(url string, ca []byte) *admissionregistrationv1.MutatingWebhookConfiguration {
	return &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: podWebhookName},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name:         podWebhookName,
			ClientConfig: admissionregistrationv1.WebhookClientConfig{URL: &url, CABundle: ca},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create},
				Rule:       admissionregistrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: kube.OperatorLabel, Operator: metav1.LabelSelectorOpDoesNotExist},
			}},
			// A controller tries again. A pod that slipped by would go unrecorded.
			FailurePolicy:           new(admissionregistrationv1.Fail),
			SideEffects:             new(admissionregistrationv1.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// awaitCall asks for dry runs, since nothing else tells when the API server has read a configuration.
func (w *podWebhook) awaitCall(ctx context.Context) error {
	probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "seatrial-probe"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}}}
	for {
		_, err := w.kube.CoreV1().Pods(w.kube.Namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		select {
		case <-w.called:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("the API server does not call it: %w", errors.Join(err, ctx.Err()))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// close leaves a cluster that is kept able to create pods.
func (w *podWebhook) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, webhookGrace)
	defer cancel()
	err := w.kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Delete(ctx, podWebhookName, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		err = nil
	}
	if closed := w.server.Close(); !errors.Is(closed, net.ErrClosed) {
		err = errors.Join(err, closed)
	}
	return err
}

func (w *podWebhook) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(reply, "this is no AdmissionReview", http.StatusBadRequest)
		return
	}
	w.once.Do(func() { close(w.called) })
	patch, err := w.patch(r.Context(), review.Request)
	if err != nil {
		http.Error(reply, err.Error(), http.StatusInternalServerError)
		return
	}
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Patch: patch}
	if patch != nil {
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	reply.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(reply).Encode(review) // the API server reports a broken reply
}

func (w *podWebhook) patch(ctx context.Context, request *admissionv1.AdmissionRequest) ([]byte, error) {
	pod := &unstructured.Unstructured{}
	if err := pod.UnmarshalJSON(request.Object.Raw); err != nil || request.DryRun != nil && *request.DryRun {
		return nil, err
	}
	pod.SetNamespace(request.Namespace)
	if changed, err := w.mutate(ctx, pod); err != nil || !changed {
		return nil, err
	}
	return json.Marshal([]map[string]any{
		{"op": "add", "path": "/metadata/labels", "value": pod.GetLabels()},
		{"op": "replace", "path": "/spec", "value": pod.Object["spec"]},
	})
}
