package kind

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	checkEvery  = 2 * time.Second
	probeWithin = 5 * time.Second
	// patience outlasts a busy machine, and a node's return from a fault.
	patience = 25 * time.Second
	// engineEvery is long, since a call of the engine is costly and a run seldom needs one.
	engineEvery = 20 * time.Second
)

// healthURLs are on the loopback of the control plane's node.
var healthURLs = map[string]string{
	controllerManager: "https://127.0.0.1:10257/healthz",
	scheduler:         "https://127.0.0.1:10259/healthz",
}

// monitor reports a cluster that has failed by itself.
func (l *lease) monitor(ctx context.Context) {
	healthy, asked := time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkEvery):
		}
		trouble := l.check(ctx)
		if trouble == nil {
			healthy = time.Now()
		}
		var fatal error
		if trouble != nil || time.Since(asked) > engineEvery {
			fatal, asked = l.checkContainers(ctx), time.Now()
		}
		if fatal == nil && l.cutOff.Load() {
			fatal = fmt.Errorf("the relay on node %s has ended", l.controlPlane.name)
		}
		if fatal == nil && trouble != nil && time.Since(healthy) > patience {
			fatal = fmt.Errorf("for %s: %w", time.Since(healthy).Round(time.Second), trouble)
		}
		if fatal != nil && ctx.Err() == nil {
			l.broken.Store(true)
			l.failure <- fmt.Errorf("cluster %s: %w", l.name, fatal)
			return
		}
	}
}

func (l *lease) down(part string) bool {
	_, down := l.silenced.Load(part)
	return down
}

func (l *lease) AwaitHealth(ctx context.Context) error {
	return until(ctx, func() error { return l.check(ctx) })
}

// check finds trouble that no fault explains, which may yet pass.
func (l *lease) check(ctx context.Context) error {
	if l.down(apiServer) {
		return nil
	}
	if err := l.apiReady(ctx); err != nil {
		return err
	}
	for _, program := range []string{controllerManager, scheduler} {
		if err := l.healthy(ctx, program); err != nil && !l.down(program) {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probeWithin)
	defer cancel()
	nodes, err := l.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, object := range nodes.Items {
		if _, err := l.node(object.Name); err == nil && !nodeReady(&object) && !l.down(object.Name) {
			return fmt.Errorf("node %s is not ready", object.Name)
		}
	}
	return nil
}

// healthy asks a program of the control plane as the kubelet's probe does.
func (s *kindCluster) healthy(ctx context.Context, program string) error {
	client := http.Client{Timeout: probeWithin, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			return s.controlPlane.relay.Dial(ctx, addr)
		},
		// The program signs its own certificate, and is told nothing secret.
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DisableKeepAlives: true,
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, healthURLs[program], nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s does not answer: %w", program, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s is not healthy: %s", program, response.Status)
	}
	return nil
}

// checkContainers finds a dead or hung engine, and a node that has ended.
func (l *lease) checkContainers(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the engine does not answer"))
	defer cancel()
	listing, err := l.engine.Run(ctx, append([]string{"container", "inspect", "--format", "{{.Name}} {{.State.Status}}"}, l.nodeNames()...)...)
	for line := range strings.Lines(listing) {
		name, state, _ := strings.Cut(strings.Trim(line, "/\n"), " ")
		if state != "running" && state != "paused" {
			return fmt.Errorf("node %s is %s", name, state)
		}
	}
	return err
}
