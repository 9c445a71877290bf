package install

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// asOperator, in its environment, makes the test program the operator under test.
const asOperator = "WIDGET_OPERATOR"

func TestMain(m *testing.M) {
	if os.Getenv(asOperator) != "" {
		runWidgetOperator()
	}
	os.Exit(m.Run())
}

// runWidgetOperator greets, then exits with $EXIT if that is set. Otherwise it
// serves a webhook if it has a certificate, and stands for leader in $NAMESPACE.
func runWidgetOperator() {
	fmt.Println("hello", os.Getenv("GREETING"))
	if code, err := strconv.Atoi(os.Getenv("EXIT")); err == nil {
		fmt.Print("last words")
		os.Exit(code)
	}
	go func() {
		const dir = "/tmp/k8s-webhook-server/serving-certs/"
		if _, err := os.Stat(dir); err == nil {
			time.Sleep(time.Second) // a real one runs for a while before it listens
			http.HandleFunc("/", denyAll)
			http.HandleFunc("/convert", convert)
			fmt.Println(http.ListenAndServeTLS(":9443", dir+"tls.crt", dir+"tls.key", nil))
		}
	}()
	if namespace := os.Getenv("NAMESPACE"); namespace != "" {
		standForLeader(namespace)
	}
	time.Sleep(time.Hour)
}

func standForLeader(namespace string) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		panic(err)
	}
	client := kubernetes.NewForConfigOrDie(config)
	_, err = client.CoreV1().Secrets(namespace).List(context.Background(), metav1.ListOptions{})
	fmt.Println("may list secrets:", err == nil)
	leaderelection.RunOrDie(context.Background(), leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: "leader"}, Client: client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: rand.Text()},
		},
		// The term outlasts every wait of the tests.
		LeaseDuration: longestTerm, RenewDeadline: time.Minute, RetryPeriod: 2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { fmt.Println("leading") },
			OnStoppedLeading: func() { os.Exit(1) },
		},
	})
}

func denyAll(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		http.NotFound(w, r)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "no widgets today"}}
	_ = json.NewEncoder(w).Encode(review)
}

// convert labels each object that it is asked for.
func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		http.NotFound(w, r)
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		var object unstructured.Unstructured
		_ = object.UnmarshalJSON(raw.Raw) // the API server wrote it
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		object.SetLabels(map[string]string{"converted": "yes"})
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: &object})
	}
	_ = json.NewEncoder(w).Encode(review)
}
