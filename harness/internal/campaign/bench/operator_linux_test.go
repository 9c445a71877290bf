package bench

import (
	"context"
	"log"
	"os"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	// asOperator is the argument that makes this program the operator of Teams.
	asOperator = "operate"
	teamSize   = 5
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{asOperator}) {
		log.Fatal(operate(context.Background()))
	}
	m.Run()
}

// operate gives each Team a Deployment.
func operate(ctx context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	deployments := kubernetes.NewForConfigOrDie(config).AppsV1().Deployments(os.Getenv("NAMESPACE"))
	informer := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), 0).
		ForResource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "teams"}).Informer()
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		team := object.(*unstructured.Unstructured)
		members := deployment(team.GetName(), teamSize)
		members.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(team, team.GroupVersionKind())}
		if _, err := deployments.Create(ctx, members, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			log.Fatal(err)
		}
	}})
	if err == nil {
		informer.RunWithContext(ctx)
	}
	return err
}
