package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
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

// wrapRunc makes any command of a made image lead to that image's program. No
// pod has to be changed for it, and other images are left as they are.
func wrapRunc(args []string) error {
	var err error
	if bundle := option(args, "--bundle"); bundle != "" && slices.Contains(args, "create") {
		err = editFile(filepath.Join(bundle, "config.json"), func(spec object) error { return editContainer(spec, bundle) })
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

func editContainer(spec object, bundle string) error {
	process := field[object](spec, "process")
	launch, made := launchOf(process)
	if !made {
		return nil
	}
	args, env := field[[]string](process, "args"), field[[]string](process, "env")
	mounts := field[[]object](spec, "mounts")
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
		set(spec, "mounts", append(mounts, readOnly(stubsOnNode, stubsInside)))
	} else {
		borrowed, err := borrow(launch, filepath.Join(bundle, field[string](field[object](spec, "root"), "path")), mounts)
		if err != nil {
			return err
		}
		set(process, "args", standIn(launch, args))
		set(process, "env", append(env, commandVariable+"="+args[0]))
		set(spec, "mounts", append(mounts, borrowed...))
	}
	set(spec, "process", process)
	return nil
}

// standIn returns the command that runs the image's program in place of the one
// that args names. A program that goes by its called name still sees that name.
func standIn(launch wire.Launch, args []string) []string {
	switch {
	case launch.Command:
		return launch.Resolve(args)
	case launch.Supplies(args[0]):
		return args
	case len(launch.Entry) > 1 || path.Base(args[0]) == path.Base(launch.Entry[0]):
		return slices.Concat(launch.Entry, args[1:])
	}
	return slices.Concat([]string{agentInside, "run-as", launch.Entry[0]}, args)
}

// runAs becomes the program args[0], with the rest as all of its arguments.
func runAs(args []string) error {
	return fmt.Errorf("%s: %w", args[0], syscall.Exec(args[0], args[1:], os.Environ()))
}

func describeStub(annotations map[string]string) (string, error) {
	call := wire.StubCall{Namespace: annotations[podNamespace], Pod: annotations[podName], Container: annotations[containerName]}
	self, err := json.Marshal(stub{Call: call})
	return string(self), err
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
	if launch.Command {
		names[1] = path.Base(launch.Entry[0])
	}
	switch {
	case launch.Stub:
		set(process, "args", slices.Concat(launch.Entry, []string{"stub-exec"}, args))
		set(process, "env", append(field[[]string](process, "env"), stubVariable+"="+variable(own, stubVariable)))
	case slices.Contains(names, path.Base(args[0])):
		set(process, "args", standIn(launch, args))
	}
}
