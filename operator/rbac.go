package operator

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storage "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// permissions tracks whether the operator still has its ClusterRole, which a second
// installer can take away at any time.
type permissions struct {
	classes storage.StorageClassInterface
	held    atomic.Bool
	// doubt is signalled whenever a request is forbidden.
	doubt chan struct{}
}

func newPermissions(cluster *rest.Config) (*permissions, error) {
	client, err := storage.NewForConfig(cluster)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", cluster.Host, err)
	}
	return &permissions{classes: client.StorageClasses(), doubt: make(chan struct{}, 1)}, nil
}

// try makes a cheap request that only the ClusterRole allows.
func (r *permissions) try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := r.classes.List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// await returns true once the permissions are held, and false if ctx ends first.
func (r *permissions) await(ctx context.Context) bool {
	for pause := 100 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 2*time.Second) {
		err := r.try(ctx)
		if err == nil {
			r.held.Store(true)
			return true
		}
		log.FromContext(ctx).Error(err, "waiting for access to the cluster")
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return false
}

// whileHeld returns a context that ends when the permissions turn out to be gone.
func (r *permissions) whileHeld(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-r.doubt:
				if err := r.try(ctx); apierrors.IsForbidden(err) {
					log.FromContext(ctx).Error(err, "lost its rights; standing down until they are back")
					r.held.Store(false)
					cancel()
				}
			}
		}
	}()
	return ctx, cancel
}

// observing returns a configuration whose forbidden requests raise doubt.
func (r *permissions) observing(cluster *rest.Config) *rest.Config {
	cluster = rest.CopyConfig(cluster)
	cluster.Wrap(func(next http.RoundTripper) http.RoundTripper { return doubter{next, r.doubt} })
	return cluster
}

type doubter struct {
	next  http.RoundTripper
	doubt chan<- struct{}
}

func (d doubter) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := d.next.RoundTrip(request)
	if err == nil && reply.StatusCode == http.StatusForbidden {
		select {
		case d.doubt <- struct{}{}:
		default:
		}
	}
	return reply, err
}

// serveReadiness answers /readyz. The manager's own probe server will not do,
// because no manager runs while the permissions are gone.
func serveReadiness(address string, r *permissions) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve probes: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !r.held.Load() {
			http.Error(w, "no access to the cluster", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}
