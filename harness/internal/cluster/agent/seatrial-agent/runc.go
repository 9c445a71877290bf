package main

import (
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

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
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

// agentInside is the agent's path in a container.
const agentInside = "/.seatrial/agent"

// borrowed are the node's folders that a container sees, read-only.
var borrowed = []string{"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/etc/alternatives"}

// wrapRunc makes any command of a made image lead to that image's program. No
// pod has to be changed for it, and other images are left as they are.
func wrapRunc(args []string) error {
	var err error
	if bundle := option(args, "--bundle"); bundle != "" && slices.Contains(args, "create") {
		err = editFile(filepath.Join(bundle, "config.json"), editContainer)
	} else if file := option(args, "--process"); file != "" {
		err = editFile(file, func(process object) error {
			spec, err := readObject(filepath.Join(bundles, args[len(args)-1], "config.json"))
			editExec(process, field[object](spec, "process"))
			return err
		})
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
		set(process, "args", standIn(launch, args))
		set(process, "env", append(env, commandVariable+"="+args[0]))
		set(spec, "mounts", append(borrow(), field[[]object](spec, "mounts")...))
	}
	set(spec, "process", process)
	return nil
}

// standIn returns the command that runs the image's program in place of the one
// that args names. A program that goes by its called name still sees that name.
func standIn(launch wire.Launch, args []string) []string {
	if len(launch.Entry) > 1 || path.Base(args[0]) == path.Base(launch.Entry[0]) {
		return slices.Concat(launch.Entry, args[1:])
	}
	return slices.Concat([]string{agentInside, "run-as", launch.Entry[0]}, args)
}

// runAs becomes the program args[0], with the rest as all of its arguments.
func runAs(args []string) error {
	return fmt.Errorf("%s: %w", args[0], syscall.Exec(args[0], args[1:], os.Environ()))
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
	mounts := []object{readOnly(wire.Agent, agentInside)}
	for _, dir := range borrowed {
		if _, err := os.Stat(dir); err == nil {
			mounts = append(mounts, readOnly(dir, dir))
		}
	}
	return mounts
}

func readOnly(source, destination string) object {
	mount := object{}
	set(mount, "type", "bind")
	set(mount, "source", source)
	set(mount, "destination", destination)
	set(mount, "options", []string{"bind", "ro", "rprivate"})
	return mount
}

// editExec takes the container's own process too: containerd does not know what
// editContainer added to it, and so does not pass that on.
func editExec(process, own object) {
	launch, made := launchOf(own)
	if !made {
		return
	}
	args := field[[]string](process, "args")
	names := []string{path.Base(variable(own, commandVariable)), path.Base(launch.Entry[len(launch.Entry)-1])}
	switch {
	case launch.Stub:
		set(process, "args", slices.Concat(launch.Entry, []string{"stub-exec"}, args))
		set(process, "env", append(field[[]string](process, "env"), stubVariable+"="+variable(own, stubVariable)))
	case slices.Contains(names, path.Base(args[0])):
		set(process, "args", standIn(launch, args))
	}
}
