package proxy

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/history"
)

const (
	patience = 20 * time.Second
	tick     = 5 * time.Millisecond
)

var mediaTypes = []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf}

// rig is a proxy for the operator "op" before a made-up API server.
type rig struct {
	*Proxy
	server *httptest.Server
	// direct and proxied are the operator's configuration without and with the proxy.
	direct, proxied *rest.Config

	mu       sync.Mutex
	requests []history.Request
}

func newRig(t testing.TB, handler http.HandlerFunc) *rig {
	r := &rig{server: httptest.NewUnstartedServer(handler)}
	r.server.EnableHTTP2 = true
	r.server.TLS = &tls.Config{NextProtos: protocols}
	r.server.Config.ErrorLog = quiet
	r.server.StartTLS()
	t.Cleanup(r.server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw})
	admin := &rest.Config{Host: r.server.URL, BearerToken: "admin", TLSClientConfig: rest.TLSClientConfig{CAData: ca}}

	var err error
	r.Proxy, err = New(Options{Upstream: admin, History: r})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	r.direct = &rest.Config{Host: admin.Host, BearerToken: "own", QPS: -1, TLSClientConfig: admin.TLSClientConfig}
	r.proxied = r.serveOperator(t, "op")
	return r
}

func (r *rig) serveOperator(t testing.TB, name string) *rest.Config {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ca, err := r.Serve(name, l)
	require.NoError(t, err)
	return &rest.Config{Host: "https://" + l.Addr().String(), BearerToken: "own", QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
}

func (r *rig) Record(record history.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	request := *record.Request
	request.Took = 0
	r.requests = append(r.requests, request)
}

func (r *rig) recorded() []history.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

func (r *rig) core(t testing.TB, mediaType string) corev1client.CoreV1Interface {
	config := rest.CopyConfig(r.proxied)
	config.ContentType, config.AcceptContentTypes = mediaType, mediaType
	client, err := corev1client.NewForConfig(config)
	require.NoError(t, err)
	return client
}

// clientOf returns a client with connections of its own, that speaks protocol.
func clientOf(t testing.TB, config *rest.Config, protocol string) *http.Client {
	config = rest.CopyConfig(config)
	config.NextProtos, config.Dial = []string{protocol}, (&net.Dialer{}).DialContext
	client, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	return client
}

// serializerOf is that of the media type that r prefers.
func serializerOf(r *http.Request) runtime.SerializerInfo {
	info, ok := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), r.Header.Get("Accept"))
	if !ok {
		info, _ = runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeJSON)
	}
	return info
}

func encode(r *http.Request, object runtime.Object) []byte {
	encoder := scheme.Codecs.WithoutConversion().EncoderForVersion(serializerOf(r).Serializer, metav1.Unversioned)
	return []byte(runtime.EncodeOrDie(encoder, object))
}

// answer replies as an API server does.
func answer(code int, object runtime.Object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", serializerOf(r).MediaType)
		w.WriteHeader(code)
		_, _ = w.Write(encode(r, object.DeepCopyObject()))
	}
}

// fetch returns the status of a GET.
func fetch(client *http.Client, url string) (int, error) {
	reply, err := client.Get(url)
	if err != nil {
		return 0, err
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode, errors.Join(err, reply.Body.Close())
}
