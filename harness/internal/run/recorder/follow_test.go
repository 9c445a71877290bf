package recorder

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
)

// A reflector by itself would retry such a watch in silence, and a settle would take that for quiet.
func TestFollowTellsOfAnAPIServerThatIsAway(t *testing.T) {
	widgets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{widgets: "WidgetList"})
	watches := 0
	client.PrependWatchReactor("*", func(clienttesting.Action) (bool, watch.Interface, error) {
		if watches++; watches > 1 {
			return true, nil, errors.New("it was tried again")
		}
		return true, nil, fmt.Errorf("dial: %w", syscall.ECONNREFUSED)
	})
	var told []string
	Follow(t.Context(), client.Resource(widgets), metav1.ListOptions{}, func(u Update) bool {
		told = append(told, fmt.Sprint(u.Listed != nil, u.Err))
		return len(told) < 3
	})
	assert.Equal(t, []string{"true <nil>", "false dial: connection refused", "true <nil>"}, told)
}
