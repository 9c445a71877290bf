package explore

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// asOperator is the first argument of this program when it is the operator of Pairs.
const asOperator = "operate"

// firstRaces is the folder, among the races, of those that take no fault.
const firstRaces = "first"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == asOperator {
		log.Fatal(operate(context.Background(), os.Args[2]))
	}
	if len(os.Args) == 3 && os.Args[1] == asSuite {
		if err := pairSuite(context.Background(), os.Args[2]); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// operate gives each Pair two ConfigMaps. A hasty operator takes the first as
// proof of the second, which only a fault can show. Any manner but that and careful
// is a folder of races.
func operate(ctx context.Context, manner string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	maps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(os.Getenv("NAMESPACE"))
	reconcile := func(object any) {
		pair := object.(*unstructured.Unstructured)
		if losesRace(filepath.Join(manner, firstRaces)) {
			panic("lost a race")
		}
		owners := []metav1.OwnerReference{*metav1.NewControllerRef(pair, pair.GroupVersionKind())}
		for _, name := range []string{"first", "second"} {
			if _, err := maps.Get(ctx, name, metav1.GetOptions{}); err != nil {
				// The next resync tries again.
				_, err = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners}}, metav1.CreateOptions{})
				if apierrors.IsInternalError(err) && name == "first" && losesRace(manner) {
					panic("lost a race")
				}
			} else if manner == "hasty" {
				return
			}
		}
	}
	informer := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), time.Second).
		ForResource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "pairs"}).Informer()
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: reconcile, UpdateFunc: func(_, object any) { reconcile(object) }})
	if err == nil {
		informer.RunWithContext(ctx)
	}
	return err
}

// losesRace takes the next file of a folder, and reports whether it says so.
func losesRace(folder string) bool {
	races, _ := os.ReadDir(folder)
	for _, race := range races {
		if os.Remove(filepath.Join(folder, race.Name())) == nil {
			return strings.HasSuffix(race.Name(), "lost")
		}
	}
	return false
}
