package kind

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
)

const contentStore = "/var/lib/containerd/io.containerd.content.v1.content/blobs"

// serve starts what the nodes call in the harness: the registry, and the stubs' server.
func (s *kindCluster) serve(ctx context.Context) error {
	l, err := s.controlPlane.relay.Listen(ctx, fmt.Sprint(":", wire.RegistryPort))
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           &image.Registry{Agent: s.agent, Find: s.findPulled, Plant: s.plant},
		ReadHeaderTimeout: time.Minute,
	}
	s.stop = append(s.stop, server.Close)
	go func() {
		_ = server.Serve(l)
		s.cutOff.Store(true)
	}()
	return s.serveStubs(ctx)
}

// entryFor finds an image's entry. No pattern stands for a name under .invalid,
// which is how a fault keeps a container from starting.
func entryFor(images cluster.Images, written string) (cluster.Image, bool) {
	if host, _, _ := strings.Cut(written, "/"); strings.HasSuffix(host, ".invalid") {
		return cluster.Image{}, false
	}
	return images.Find(written)
}

// findPulled finds the entry for a name that a node pulls. Patterns speak of
// names as pods write them, which the node has spelt out.
func (s *kindCluster) findPulled(ctx context.Context, ref string) (cluster.Image, bool, error) {
	// After an error the node would go on to the registry, and run the published image.
	var pods *corev1.PodList
	err := until(ctx, func() (err error) {
		pods, err = s.kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
		return err
	})
	if err != nil {
		return cluster.Image{}, false, err
	}
	written, wanted := asWritten(ref, pods.Items)
	if !wanted {
		return cluster.Image{}, false, nil
	}
	entry, found := entryFor(*s.images.Load(), written)
	s.pulls.add(ref, pull{written, entry})
	return entry, found, nil
}

// asWritten reports false for a digest that no pod names. That is a part of an
// image which the node is pulling from its registry, and no pattern stands for it.
func asWritten(ref string, pods []corev1.Pod) (written string, wanted bool) {
	for _, pod := range pods {
		for _, container := range containersOf(&pod) {
			if image.Same(container.Image, ref) {
				return container.Image, true
			}
		}
	}
	return ref, !strings.Contains(ref, "@")
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	all := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, ephemeral := range pod.Spec.EphemeralContainers {
		all = append(all, corev1.Container(ephemeral.EphemeralContainerCommon))
	}
	return all
}

func (s *kindCluster) plant(ctx context.Context, digest v1.Hash, manifest []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	file := path.Join(contentStore, digest.Algorithm, digest.Hex)
	// A paused node cannot take it, and is not the one that asked.
	_ = each(s.nodes(), func(n *node) error {
		_, err := n.feed(ctx, manifest, "sh", "-c", `cat >"$0.$$" && mv "$0.$$" "$0"`, file)
		return err
	})
	return nil
}

// pulls are the images that nodes have asked for, by their full names.
type pulls struct {
	mu   sync.Mutex
	seen map[string]pull
}

type pull struct {
	written string
	entry   cluster.Image
}

func (p *pulls) add(ref string, what pull) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seen == nil {
		p.seen = map[string]pull{}
	}
	p.seen[ref] = what
}

// outdated returns, and forgets, the names that stand for something else under images.
func (p *pulls) outdated(images cluster.Images) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var refs []string
	for ref, was := range p.seen {
		if now, _ := entryFor(images, was.written); now.Content() != was.entry.Content() {
			refs = append(refs, ref)
			delete(p.seen, ref)
		}
	}
	return refs
}
