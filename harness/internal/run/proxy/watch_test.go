package proxy

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
)

// stream serves a watch of what is sent on events.
func stream(events <-chan watch.Event) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		info := serializerOf(r)
		w.Header().Set("Content-Type", info.MediaType+";stream=watch")
		encoder := streaming.NewEncoder(info.StreamSerializer.NewFrameWriter(w), info.StreamSerializer.Serializer)
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case event := <-events:
				_ = encoder.Encode(&metav1.WatchEvent{Type: string(event.Type), Object: runtime.RawExtension{Raw: encode(r, event.Object)}})
			case <-r.Context().Done():
				return
			}
		}
	}
}

func added(name string) watch.Event {
	return watch.Event{Type: watch.Added, Object: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}}
}

func nameOf(t *testing.T, event watch.Event) string {
	require.IsType(t, &corev1.ConfigMap{}, event.Object)
	return event.Object.(*corev1.ConfigMap).Name
}

func TestHooksActOnAWatchThatIsAlreadyOpen(t *testing.T) {
	for _, mediaType := range mediaTypes {
		t.Run(mediaType, func(t *testing.T) {
			events := make(chan watch.Event, 8)
			r := newRig(t, stream(events))
			open, err := r.core(t, mediaType).ConfigMaps("ns").Watch(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			defer open.Stop()
			events <- added("before")
			assert.Equal(t, "before", nameOf(t, <-open.ResultChan()))
			assert.Zero(t, r.InFlight())

			bookmarks := 0
			r.Intercept(Hook{Event: func(_ context.Context, _ *Watch, event Event) bool {
				if event.Bookmark {
					bookmarks++
				}
				return bookmarks == 1 && !event.Bookmark
			}})
			events <- added("withheld")
			events <- watch.Event{Type: watch.Bookmark, Object: &corev1.ConfigMap{}}
			events <- added("first")
			events <- added("second")
			assert.Equal(t, "first", nameOf(t, <-open.ResultChan()))
			assert.Equal(t, "second", nameOf(t, <-open.ResultChan()))

			r.Intercept(Hook{Watch: (*Watch).Expire})
			last := <-open.ResultChan()
			assert.Equal(t, watch.Error, last.Type)
			assert.True(t, apierrors.IsResourceExpired(apierrors.FromObject(last.Object)), last.Object)
			assert.Zero(t, <-open.ResultChan())
			assert.Eventually(t, func() bool { return len(r.Watches("op")) == 0 }, patience, tick)
		})
	}
}

func TestAWatchEndsWithItsServerAsItWouldWithoutTheProxy(t *testing.T) {
	r := newRig(t, stream(nil))
	open, err := r.core(t, runtime.ContentTypeJSON).ConfigMaps("ns").Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	r.server.CloseClientConnections()
	assert.Zero(t, <-open.ResultChan(), "client-go makes an error event of a stream that is reset")
}

func TestAStreamingListIsNeverWithheld(t *testing.T) {
	for _, mediaType := range mediaTypes {
		t.Run(mediaType, func(t *testing.T) {
			events := make(chan watch.Event, 3)
			events <- added("state")
			events <- watch.Event{Type: watch.Bookmark, Object: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
				Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"},
			}}}
			events <- added("change")
			r := newRig(t, stream(events))
			r.Intercept(Hook{Event: func(_ context.Context, watch *Watch, _ Event) bool {
				watch.Cut()
				return true
			}})
			open, err := r.core(t, mediaType).ConfigMaps("ns").Watch(t.Context(), metav1.ListOptions{SendInitialEvents: new(true)})
			require.NoError(t, err)
			var got []watch.EventType
			for event := range open.ResultChan() {
				got = append(got, event.Type)
			}
			assert.Equal(t, []watch.EventType{watch.Added, watch.Bookmark}, got)
		})
	}
}

func TestOnlyCachedReadsAreRewound(t *testing.T) {
	events := make(chan watch.Event, 1)
	r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		view := &corev1.ConfigMapList{Items: []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "new"}}}}
		switch {
		case query.Get("resourceVersion") == "1":
			answer(http.StatusGone, new(apierrors.NewResourceExpired("compacted").Status()))(w, r)
			return
		case query.Has("watch") && query.Get("resourceVersion") == "7":
			stream(events)(w, r)
			return
		case query.Get("resourceVersion") == "7" && query.Get("resourceVersionMatch") == "Exact" && !query.Has("limit"):
			view.Items[0].Name = "old"
		}
		answer(http.StatusOK, view)(w, r)
	})
	client := r.core(t, runtime.ContentTypeProtobuf).ConfigMaps("ns")
	rewindTo := func(version string) func() {
		return r.Intercept(Hook{Request: func(context.Context, Call) Disturbance { return Disturbance{Version: version} }})
	}
	list := func(version string) string {
		list, err := client.List(t.Context(), metav1.ListOptions{ResourceVersion: version, Limit: 500})
		require.NoError(t, err)
		return list.Items[0].Name
	}

	remove := rewindTo("7")
	assert.Equal(t, "old", list("0"))
	assert.Equal(t, "new", list(""))
	open, err := client.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	require.NoError(t, err)
	defer open.Stop()
	events <- added("since")
	assert.Equal(t, "old", nameOf(t, <-open.ResultChan()))
	assert.Equal(t, "since", nameOf(t, <-open.ResultChan()))

	remove()
	rewindTo("1")
	assert.Equal(t, "new", list("0"), "a version that is compacted away")
}
