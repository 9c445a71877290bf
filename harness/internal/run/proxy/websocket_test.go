package proxy

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// webSocketRig serves a watch of what is sent on events, and lists one ConfigMap.
func webSocketRig(t *testing.T, events <-chan watch.Event, hooks ...Hook) (*rig, *websocket.Conn) {
	r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
		if !websocket.IsWebSocketUpgrade(r) {
			answer(http.StatusOK, &corev1.ConfigMapList{Items: []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "listed"}}}})(w, r)
			return
		}
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		go conn.NextReader() //nolint:errcheck // it answers pings
		for event := range events {
			_ = conn.WriteJSON(metav1.WatchEvent{Type: string(event.Type), Object: runtime.RawExtension{Raw: encode(r, event.Object)}})
		}
	})
	for _, hook := range hooks {
		r.Intercept(hook)
	}
	trust, err := rest.TLSConfigFor(r.proxied)
	require.NoError(t, err)
	url := strings.Replace(r.proxied.Host, "https", "wss", 1) + "/api/v1/namespaces/ns/configmaps?watch=true&resourceVersion=0"
	conn, reply, err := (&websocket.Dialer{TLSClientConfig: trust}).DialContext(t.Context(), url, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = conn.Close(), reply.Body.Close() })
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(patience)))
	return r, conn
}

func nextMessage(t *testing.T, conn *websocket.Conn) string {
	t.Helper()
	_, message, err := conn.ReadMessage()
	require.NoError(t, err)
	return string(message)
}

func TestFaultsReachAWatchOverWebSocket(t *testing.T) {
	events := make(chan watch.Event, 8)
	defer close(events)
	r, conn := webSocketRig(t, events)
	for _, size := range []int{1, 1000, 100_000} { // each way to write a length, and fragments
		name := strings.Repeat("n", size)
		events <- added(name)
		assert.Contains(t, nextMessage(t, conn), `"`+name+`"`)
	}
	require.Len(t, r.Watches("op"), 1)

	holding, ponged := make(chan bool), make(chan bool)
	remove := r.Intercept(Hook{Event: func(ctx context.Context, _ *Watch, event Event) bool {
		if !event.Bookmark {
			return true
		}
		close(holding)
		select {
		case <-ponged:
		case <-ctx.Done():
		}
		return false
	}})
	events <- watch.Event{Type: watch.Bookmark, Object: &corev1.ConfigMap{}}
	events <- added("late")
	<-holding
	conn.SetPongHandler(func(string) error { close(ponged); return nil })
	require.NoError(t, conn.WriteMessage(websocket.PingMessage, nil))
	require.Contains(t, nextMessage(t, conn), "late", "a pong passes an event that is held")
	remove()

	require.NoError(t, r.Resync(t.Context(), r.Watches("op")[0]))
	assert.Regexp(t, "MODIFIED.*listed", nextMessage(t, conn))

	r.Intercept(Hook{Watch: (*Watch).Expire})
	assert.Contains(t, nextMessage(t, conn), `"code":410`)
	_, _, err := conn.ReadMessage()
	assert.True(t, websocket.IsCloseError(err, websocket.CloseNormalClosure), err)
	require.NoError(t, conn.Close())
	assert.Eventually(t, func() bool { return len(r.Watches("op")) == 0 }, patience, tick)
}

func TestAWatchOverWebSocketBeginsWithTheOldView(t *testing.T) {
	events := make(chan watch.Event, 1)
	defer close(events)
	events <- added("since")
	_, conn := webSocketRig(t, events, Hook{Request: func(context.Context, Call) Disturbance { return Disturbance{Version: "7"} }})
	assert.Regexp(t, "ADDED.*listed", nextMessage(t, conn))
	assert.Contains(t, nextMessage(t, conn), "since")
}

func TestAWebSocketBreaksWithItsServer(t *testing.T) {
	events := make(chan watch.Event)
	_, conn := webSocketRig(t, events)
	close(events)
	_, _, err := conn.ReadMessage()
	assert.True(t, websocket.IsCloseError(err, websocket.CloseAbnormalClosure), err)
}
