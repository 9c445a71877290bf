package recorder

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestFollowOne(t *testing.T) {
	widgets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	widget := func(version string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(widgets.GroupVersion().WithKind("Widget"))
		obj.SetName("w")
		obj.SetResourceVersion(version)
		return obj
	}
	changed := watch.Event{Type: watch.Modified, Object: widget("8")}
	tooOld := watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("too old resource version").ErrStatus}
	for name, test := range map[string]struct {
		stored []runtime.Object
		// watches holds what each watch sends.
		watches  []watch.Event
		requests []string
	}{
		"present": {[]runtime.Object{widget("7")}, []watch.Event{changed}, []string{"get", "watch from 7"}},
		"absent":  {nil, []watch.Event{changed}, []string{"get", "watch from "}},
		"too old": {[]runtime.Object{widget("7")}, []watch.Event{tooOld, changed}, []string{"get", "watch from 7", "list", "watch from 9"}},
	} {
		t.Run(name, func(t *testing.T) {
			client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{widgets: "WidgetList"}, test.stored...)
			client.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
				list := &unstructured.UnstructuredList{}
				list.SetResourceVersion("9")
				return true, list, nil
			})
			client.PrependWatchReactor("*", func(clienttesting.Action) (bool, watch.Interface, error) {
				stream := watch.NewRaceFreeFake()
				stream.Action(test.watches[0].Type, test.watches[0].Object)
				test.watches = test.watches[1:]
				return true, stream, nil
			})

			var last Update
			FollowOne(t.Context(), client.Resource(widgets), "w", func(u Update) bool {
				last = u
				return u.Object == nil
			})
			assert.Equal(t, Update{Type: watch.Modified, Object: widget("8")}, last)
			var requests []string
			for _, action := range client.Actions() {
				request := action.GetVerb()
				if watching, ok := action.(clienttesting.WatchAction); ok {
					request += " from " + watching.GetWatchRestrictions().ResourceVersion
				}
				requests = append(requests, request)
			}
			assert.Equal(t, test.requests, requests)
		})
	}
}
