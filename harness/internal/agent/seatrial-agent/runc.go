package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/harness/internal/agent/wire"
)

// Annotations that containerd puts on a container.
const (
	podUID        = "io.kubernetes.cri.sandbox-uid"
	podName       = "io.kubernetes.cri.sandbox-name"
	podNamespace  = "io.kubernetes.cri.sandbox-namespace"
	containerName = "io.kubernetes.cri.container-name"
)

// commandVariable remembers the program that the container's command named.
const commandVariable = "SEATRIAL_COMMAND"

// borrowed are the node's folders that a container sees, read-only.
var borrowed = []string{"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/etc/alternatives"}

// wrapRunc makes any command of a made image lead to that image's program. No
// pod has to be changed for it, and other images are left as they are.
func wrapRunc(args []string) error {
	var err error
	if bundle := option(args, "--bundle"); bundle != "" && slices.Contains(args, "create") {
		err = editFile(filepath.Join(bundle, "config.json"), editContainer)
	} else if file := option(args, "--process"); file != "" {
		err = editFile(file, editExec)
	}
	if err != nil {
		return err
	}
	return syscall.Exec(wire.Runc, append([]string{"runc"}, args...), os.Environ())
}

func option(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

// object is JSON whose unknown fields survive an edit.
type object map[string]json.RawMessage

// field is the zero value if the key is missing. containerd wrote the file, so its types are right.
func field[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

func set[T any](o object, key string, value T) { o[key], _ = json.Marshal(value) }

func editFile(file string, edit func(object) error) error {
	content, err := os.ReadFile(file)
	if err != nil || !bytes.Contains(content, []byte(wire.LaunchVariable)) {
		return err
	}
	var doc object
	if err := json.Unmarshal(content, &doc); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := edit(doc); err != nil {
		return err
	}
	if content, err = json.Marshal(doc); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

func variable(process object, name string) string {
	for _, entry := range field[[]string](process, "env") {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func launchOf(process object) (launch wire.Launch, made bool) {
	err := json.Unmarshal([]byte(variable(process, wire.LaunchVariable)), &launch)
	return launch, err == nil && len(launch.Entry) > 0
}

func editContainer(spec object) error {
	process := field[object](spec, "process")
	launch, made := launchOf(process)
	if !made {
		return nil
	}
	args, env := field[[]string](process, "args"), field[[]string](process, "env")
	if launch.Stub {
		self, err := describeStub(field[map[string]string](spec, "annotations"))
		if err != nil {
			return err
		}
		if args[0] == launch.Entry[0] {
			args = args[1:]
		}
		set(process, "args", slices.Concat(launch.Entry, []string{"stub"}, args))
		set(process, "env", append(env, stubVariable+"="+self))
	} else {
		set(process, "args", slices.Concat(launch.Entry, args[1:]))
		set(process, "env", append(env, commandVariable+"="+args[0]))
		set(spec, "mounts", append(borrow(), field[[]object](spec, "mounts")...))
	}
	set(spec, "process", process)
	return nil
}

func describeStub(annotations map[string]string) (string, error) {
	host, err := os.ReadFile(wire.AddressFile)
	if err != nil {
		return "", err
	}
	self, err := json.Marshal(stub{
		Harness: net.JoinHostPort(strings.TrimSpace(string(host)), strconv.Itoa(wire.StubPort)),
		Call:    wire.StubCall{Namespace: annotations[podNamespace], Pod: annotations[podName], Container: annotations[containerName]},
	})
	return string(self), err
}

func borrow() []object {
	var mounts []object
	for _, dir := range borrowed {
		if _, err := os.Stat(dir); err != nil {
			continue
		}
		mount := object{}
		set(mount, "type", "bind")
		set(mount, "source", dir)
		set(mount, "destination", dir)
		set(mount, "options", []string{"bind", "ro", "rprivate"})
		mounts = append(mounts, mount)
	}
	return mounts
}

func editExec(process object) error {
	launch, made := launchOf(process)
	if !made {
		return nil
	}
	args := field[[]string](process, "args")
	ownNames := []string{path.Base(variable(process, commandVariable)), path.Base(launch.Entry[len(launch.Entry)-1])}
	switch {
	case launch.Stub:
		set(process, "args", slices.Concat(launch.Entry, []string{"stub-exec"}, args))
	case slices.Contains(ownNames, path.Base(args[0])):
		set(process, "args", slices.Concat(launch.Entry, args[1:]))
	}
	return nil
}
