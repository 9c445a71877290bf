package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// Resync sends each object of a watch of custom resources again, unchanged, as
// an informer's resync does. A watch of metadata alone is left out.
func (p *Proxy) Resync(ctx context.Context, w *Watch) error {
	if strings.Contains(w.opened.Header.Get("Accept"), ";as=") {
		return nil
	}
	objects, err := p.listFor(ctx, w)
	if err != nil {
		return fmt.Errorf("listing what %s shows: %w", w, err)
	}
	for _, object := range objects {
		event, err := json.Marshal(metav1.WatchEvent{Type: string(watch.Modified), Object: object})
		if err != nil {
			return err
		}
		select {
		case w.repeats <- append(event, '\n'):
		case <-w.opened.Context().Done():
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// listFor asks as the operator, with the version and the selectors of its watch.
// If the API server refuses, there is nothing to send.
func (p *Proxy) listFor(ctx context.Context, w *Watch) ([]runtime.RawExtension, error) {
	list, query := *w.opened.URL, w.opened.URL.Query()
	list.Path, list.RawPath = strings.Replace(list.Path, "/watch/", "/", 1), ""
	list.RawQuery = url.Values{"labelSelector": query["labelSelector"], "fieldSelector": query["fieldSelector"]}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, list.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", w.opened.Header.Get("Authorization"))
	reply, err := p.upstream.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var listed metav1.List
	if reply.StatusCode == http.StatusOK {
		err = json.NewDecoder(reply.Body).Decode(&listed)
	}
	return listed.Items, err
}
