package cli_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

// widgets GROUP is the operator of that group's Widgets. It holds each by a finalizer,
// and reports the Ready that its spec asks for. One that is not to be gets a StatefulSet.
func widgets() {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	ctx, client := context.Background(), dynamic.NewForConfigOrDie(config)
	resource := schema.GroupVersionResource{Group: os.Args[1], Version: "v1", Resource: "widgets"}
	statefulSets := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "statefulsets"}
	reconcile := func(object any) {
		widget := object.(*unstructured.Unstructured)
		apply := func(resource schema.GroupVersionResource, body string, subresource ...string) {
			options := metav1.PatchOptions{FieldManager: "widgets", Force: new(true)}
			if _, err := client.Resource(resource).Namespace(widget.GetNamespace()).Patch(ctx, widget.GetName(), types.ApplyPatchType, []byte(body), options, subresource...); err != nil {
				log.Print(err)
			}
		}
		head := fmt.Sprintf("apiVersion: %s, kind: Widget", widget.GetAPIVersion())
		ready, _, _ := unstructured.NestedString(widget.Object, "spec", "ready")
		switch {
		case widget.GetDeletionTimestamp() != nil:
			apply(resource, fmt.Sprintf("{%s, metadata: {uid: %s}}", head, widget.GetUID()))
			return
		case widget.Object["status"] != nil:
			return
		case ready == "False":
			apply(statefulSets, fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %[2]s, ownerReferences: [{%[1]s, name: %[2]s, uid: %[3]s, controller: true}]},
				spec: {selector: {matchLabels: {a: %[2]s}}, template: {metadata: {labels: {a: %[2]s}}, spec: {containers: [{name: a, image: a}]}},
				volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`,
				head, widget.GetName(), widget.GetUID()))
		}
		apply(resource, fmt.Sprintf("{%s, metadata: {finalizers: [cleanUpWidget]}}", head))
		apply(resource, fmt.Sprintf("{%s, status: {conditions: [{type: Ready, status: %q}]}}", head, ready), "status")
	}
	informer := dynamicinformer.NewDynamicSharedInformerFactory(client, time.Hour).ForResource(resource).Informer()
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: reconcile, UpdateFunc: func(_, object any) { reconcile(object) }}); err != nil {
		log.Fatal(err)
	}
	informer.RunWithContext(ctx)
}
