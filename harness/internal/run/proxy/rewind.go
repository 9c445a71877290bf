package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// rewind answers a Cached read as a cache would that has got no further than
// version. It returns nil if the API server no longer has that version.
func (u *upstream) rewind(r *http.Request, call Call, version string) *http.Response {
	if call.Verb == "list" {
		return u.listAt(r, version)
	}
	// A watch from version 0 begins with the state. The proxy can make that up
	// only as whole objects in plain JSON, and without a streaming list's bookmark.
	// A WebSocket has no content type by which to say that it is JSON after all.
	accept := r.Header.Get("Accept")
	if call.StreamingList || strings.Contains(accept, ";as=") || r.Header.Get("Upgrade") != "" && strings.HasPrefix(accept, runtime.ContentTypeProtobuf) {
		return nil
	}
	r = r.Clone(r.Context())
	r.Header.Set("Accept", runtime.ContentTypeJSON)
	plain := r.Clone(r.Context())
	plain.Header.Del("Upgrade")
	plain.Header.Del("Connection")
	list := u.listAt(plain, version)
	if list == nil {
		return nil
	}
	defer func() { _ = list.Body.Close() }()
	state, err := addedEvents(list.Body)
	if err != nil {
		return nil
	}
	reply := u.get(r, func(query url.Values) { query.Set("resourceVersion", version) })
	if reply != nil {
		reply.Body = &rewound{ReadCloser: reply.Body, state: state}
	}
	return reply
}

// rewound is the body of a watch, with the events that must come before it.
type rewound struct {
	io.ReadCloser
	state []byte
}

func (u *upstream) listAt(r *http.Request, version string) *http.Response {
	return u.get(r, func(query url.Values) {
		query.Set("resourceVersion", version)
		query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		query.Del("watch")
		query.Del("limit") // a cache answers in one piece
	})
}

// get sends r with another query, and returns the reply if it is a good one.
func (u *upstream) get(r *http.Request, edit func(url.Values)) *http.Response {
	r = r.Clone(r.Context())
	query := r.URL.Query()
	edit(query)
	r.URL.RawQuery = query.Encode()
	reply, err := u.RoundTrip(r)
	if err != nil {
		return nil
	}
	if reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusSwitchingProtocols {
		_ = reply.Body.Close()
		return nil
	}
	return reply
}

// addedEvents turns a list into the events that a watch would begin with.
func addedEvents(body io.Reader) ([]byte, error) {
	var list unstructured.UnstructuredList
	if err := json.NewDecoder(body).Decode(&list); err != nil {
		return nil, err
	}
	var events bytes.Buffer
	for i := range list.Items {
		event := metav1.WatchEvent{Type: string(watch.Added), Object: runtime.RawExtension{Object: &list.Items[i]}}
		if err := json.NewEncoder(&events).Encode(event); err != nil {
			return nil, err
		}
	}
	return events.Bytes(), nil
}
