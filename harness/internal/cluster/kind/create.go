package kind

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// creating is held while kind reads the name of the network from the
// environment, which is the only way to give it.
var creating = make(chan struct{}, 1)

func (s *kindCluster) create(ctx context.Context, size size) error {
	s.size = size
	shared, err := s.createSurroundings(ctx)
	if err != nil {
		return err
	}
	config, err := s.kindConfig(size, shared)
	if err != nil {
		return err
	}
	if err := s.boot(ctx, config); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		s.findNodes, s.connect, s.serve, s.dropKindStorage, s.tuneDNS, s.startPodNetwork, s.awaitSystem, s.remember,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// createSurroundings makes the network and the shared volume, and returns the
// volume's path. Unlike a folder of this machine, a volume is there for an
// engine in a virtual machine too, and can be removed whoever wrote to it.
func (s *kindCluster) createSurroundings(ctx context.Context) (shared string, err error) {
	files, err := s.sharedFiles()
	if err != nil {
		return "", err
	}
	// A command that is cut short may still take effect after the clean-up.
	whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineWithin)
	defer cancel()
	if err := s.engine.CreateNetwork(whole, s.name); err != nil {
		return "", err
	}
	_, err = s.engine.Feed(whole, files, "run", "--rm", "--interactive", "--network=none", "--label", clusterLabel+"="+s.name,
		"--volume", s.name+":"+wire.Shared, "--entrypoint=tar", s.image.name, "-x", "--touch", "-C", wire.Shared)
	if err != nil {
		return "", err
	}
	return s.engine.Run(ctx, "volume", "inspect", "--format", "{{.Mountpoint}}", s.name)
}

// boot has kind create the cluster. kind cannot be cancelled, so if ctx ends its
// nodes are removed under it until it gives up.
func (s *kindCluster) boot(ctx context.Context, config *v1alpha4.Cluster) error {
	select {
	case creating <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() {
		defer func() { <-creating }()
		done <- s.callKind(config)
	}()
	select {
	case err := <-done:
		if failure := kindexec.RunErrorForError(err); failure != nil {
			return fmt.Errorf("%w\n%s", err, failure.Output[max(0, len(failure.Output)-3000):])
		}
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_ = until(grace, func() error {
		if len(done) > 0 {
			return nil
		}
		return errors.Join(errors.New("kind is still at work"), s.removeContainers(grace))
	})
	return context.Cause(ctx)
}

func (s *kindCluster) callKind(config *v1alpha4.Cluster) error {
	provider, variable := kindcluster.ProviderWithDocker(), "KIND_EXPERIMENTAL_DOCKER_NETWORK"
	if s.engine == engine.Podman {
		provider, variable = kindcluster.ProviderWithPodman(), "KIND_EXPERIMENTAL_PODMAN_NETWORK"
	}
	before := os.Getenv(variable)
	defer func() { _ = os.Setenv(variable, before) }()
	if err := os.Setenv(variable, s.name); err != nil {
		return err
	}
	return kindcluster.NewProvider(provider).Create(s.name,
		kindcluster.CreateWithV1Alpha4Config(config),
		kindcluster.CreateWithKubeconfigPath(s.kindKubeconfig()),
		kindcluster.CreateWithRetain(true))
}

func (s *kindCluster) kindKubeconfig() string { return filepath.Join(s.dir, "kind.kubeconfig") }

func (s *kindCluster) findNodes(ctx context.Context) error {
	names, err := s.containers(ctx)
	if err != nil {
		return err
	}
	slices.Sort(names) // control-plane comes before worker
	addresses, err := s.engine.List(ctx, append([]string{"container", "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"}, names...)...)
	if err != nil {
		return err
	} else if len(addresses) != len(names) {
		return fmt.Errorf("the nodes %s have the addresses %s", names, addresses)
	}
	published, err := s.engine.Run(ctx, "port", names[0], strconv.Itoa(wire.RelayPort))
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(published, "\n")
	s.controlPlane = &node{name: names[0], address: addresses[0], relay: wire.Relay{Addr: first, Token: s.token}}
	for i, name := range names[1:] {
		address := addresses[i+1]
		relay := wire.Relay{Addr: net.JoinHostPort(address, strconv.Itoa(wire.RelayPort)), Token: s.token, Via: &s.controlPlane.relay}
		s.workers = append(s.workers, &node{name: name, address: address, relay: relay})
	}
	return nil
}

func (s *kindCluster) connect(ctx context.Context) error {
	kubeconfig, err := os.ReadFile(s.kindKubeconfig())
	if err != nil {
		return err
	}
	admin, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return err
	}
	s.config = &rest.Config{Host: admin.Host, BearerToken: s.token, TLSClientConfig: rest.TLSClientConfig{CAData: admin.CAData}}
	if s.kube, err = kube.New(s.config, ""); err != nil {
		return err
	}
	if s.ca, err = s.keyPair(ctx, "ca"); err != nil {
		return err
	}
	s.etcd, err = s.connectEtcd(ctx)
	return err
}

// keyPair reads one of kubeadm's certificates, with its key.
func (s *kindCluster) keyPair(ctx context.Context, name string) (tls.Certificate, error) {
	base := "/etc/kubernetes/pki/" + name
	both, err := s.controlPlane.run(ctx, "cat", base+".crt", base+".key")
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(both, both)
}
