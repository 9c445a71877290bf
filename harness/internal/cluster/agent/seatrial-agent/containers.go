package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

const (
	bundles  = "/run/containerd/io.containerd.runtime.v2.task/k8s.io"
	runcRoot = "/run/containerd/runc/k8s.io"
)

// container is a live container of this node. A pod's sandbox has no name.
type container struct {
	id, namespace, pod, name string
	pid                      int
}

// containers asks the node, since a pod's status lags behind what runs.
func containers(want func(container) bool) ([]container, error) {
	entries, err := os.ReadDir(bundles)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var found []container
	for _, entry := range entries {
		// One that cannot be read is just starting or ending.
		var spec struct{ Annotations map[string]string }
		config, _ := os.ReadFile(filepath.Join(bundles, entry.Name(), "config.json"))
		pidFile, _ := os.ReadFile(filepath.Join(bundles, entry.Name(), "init.pid"))
		pid, err := strconv.Atoi(string(pidFile))
		if err != nil || json.Unmarshal(config, &spec) != nil {
			continue
		}
		c := container{
			id: entry.Name(), pid: pid,
			namespace: spec.Annotations[podNamespace], pod: spec.Annotations[podUID], name: spec.Annotations[containerName],
		}
		if c.alive() && want(c) {
			found = append(found, c)
		}
	}
	return found, nil
}

func (c container) alive() bool { return syscall.Kill(c.pid, 0) == nil }

func (c container) runc(verb string, args ...string) error {
	output, err := exec.Command(wire.Runc, append([]string{"--root", runcRoot, verb, c.id}, args...)...).CombinedOutput()
	if err != nil && c.alive() {
		return fmt.Errorf("runc %s %s: %w: %s", verb, c.name, err, output)
	}
	return nil
}

// kill returns once the containers are dead.
func kill(list []container) error {
	for _, c := range list {
		_ = syscall.Kill(c.pid, syscall.SIGKILL)
	}
	start := time.Now()
	for _, c := range list {
		for tries := 1; c.alive(); tries++ {
			if time.Since(start) > 20*time.Second {
				return fmt.Errorf("container %s survived SIGKILL", c.name)
			}
			if tries%100 == 0 {
				_ = c.runc("resume") // on cgroup v1 a frozen process cannot die
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
	return nil
}

// running finds the containers that args name: a pod's UID, then any of its containers.
func running(args []string) ([]container, error) {
	uid, names := args[0], args[1:]
	list, err := containers(func(c container) bool {
		return c.pod == uid && c.name != "" && (len(names) == 0 || slices.Contains(names, c.name))
	})
	if err == nil && len(list) == 0 {
		return nil, errors.New(strings.TrimSpace("no running container " + strings.Join(names, ", ")))
	}
	return list, err
}

func killContainers(args []string) error {
	list, err := running(args)
	if err != nil {
		return err
	}
	return kill(list)
}

// killSystem kills the cluster's own container of that name, if it runs.
func killSystem(args []string) error {
	list, err := containers(func(c container) bool { return c.namespace == "kube-system" && c.name == args[0] })
	if err != nil {
		return err
	}
	return kill(list)
}

func freezePod(args []string) error {
	list, err := running(args)
	for _, c := range list {
		err = errors.Join(err, c.runc("pause"))
	}
	return err
}

func thawPod(args []string) error {
	list, err := containers(func(c container) bool { return c.pod == args[0] })
	for _, c := range list {
		// The kubelet may have replaced a frozen container.
		if failure := c.runc("resume"); failure != nil && !strings.Contains(failure.Error(), "not paused") {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// clearContainers kills every pod of the node but those whose UIDs are given.
func clearContainers(spared []string) error {
	list, err := containers(func(c container) bool { return !slices.Contains(spared, c.pod) })
	if err != nil {
		return err
	}
	return kill(list)
}
