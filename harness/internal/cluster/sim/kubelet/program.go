package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

// Folders in every container.
const (
	// binDir is first in PATH, and has the program under each of its names.
	binDir = "/.seatrial/bin"
	// imageDir shows the program's folder, in case a volume covers its real path.
	imageDir = "/.seatrial/image"
)

const maxMessage = 4096

// program is an image's program, running in a container.
type program struct {
	*container.Container

	command container.Command
	// names are the base names that the program goes by.
	names       []string
	messageFile string
}

func (i *instance) startProgram(binary string, argv []string, env environment) (process, error) {
	p := i.pod
	if !p.real {
		return nil, fmt.Errorf("sim cannot start a program in pod %s, which began with stubs alone", p.object.Name)
	}
	if len(i.spec.Command) == 0 {
		argv = append([]string{binary}, argv...)
	}
	r := &program{
		names:       []string{filepath.Base(binary), path.Base(argv[0])},
		messageFile: filepath.Join(p.dir, i.spec.Name+".message"),
	}
	spec, err := p.containerSpec(i.spec, env, r.messageFile)
	if err != nil {
		return nil, err
	}
	if binary, err = filepath.EvalSymlinks(binary); err != nil {
		return nil, err
	}
	if isCovered(binary, spec.Mounts) {
		spec.Mounts = append(spec.Mounts, container.Mount{Source: filepath.Dir(binary), Target: imageDir, ReadOnly: true})
		binary = path.Join(imageDir, filepath.Base(binary))
	}
	for _, name := range r.names {
		spec.Links[path.Join(binDir, name)] = binary
	}
	r.command = container.Command{Path: binary, Argv: argv, Env: env.list(), Dir: path.Join("/", i.spec.WorkingDir)}
	spec.Command = r.command
	return r, p.attachment.Namespace.Do(func() error {
		r.Container, err = container.Start(spec, i.log)
		return err
	})
}

func isCovered(file string, mounts []container.Mount) bool {
	under := func(dir string) bool { return strings.HasPrefix(file+"/", dir+"/") }
	return under("/run") || under("/dev") || slices.ContainsFunc(mounts, func(m container.Mount) bool { return under(m.Target) })
}

func (p *pod) containerSpec(c *corev1.Container, env environment, messageFile string) (container.Spec, error) {
	spec := container.Spec{
		Hostname: p.hostname(), Scratch: filepath.Join(p.dir, "root"), Links: map[string]string{},
		Files: map[string]string{
			"/etc/hosts": p.hosts(), "/etc/hostname": p.hostname() + "\n",
			"/etc/resolv.conf": network.ResolvConf(p.object.Namespace), "/etc/nsswitch.conf": network.NSSwitch,
		},
		Mounts: []container.Mount{{Source: messageFile, Target: path.Join("/", cmp.Or(c.TerminationMessagePath, corev1.TerminationMessagePathDefault))}},
	}
	for _, mount := range c.VolumeMounts {
		volume := p.volumes[mount.Name]
		source, err := volume.subPath(cmp.Or(mount.SubPath, env.expand(mount.SubPathExpr)))
		if err != nil {
			return spec, fmt.Errorf("subPath of volume %q: %w", mount.Name, err)
		}
		spec.Mounts = append(spec.Mounts, container.Mount{
			Source: source, Target: path.Join("/", mount.MountPath), ReadOnly: mount.ReadOnly || volume.readOnly,
		})
	}
	slices.SortStableFunc(spec.Mounts, func(a, b container.Mount) int { return cmp.Compare(len(a.Target), len(b.Target)) })
	if err := os.MkdirAll(spec.Scratch, 0o755); err != nil {
		return spec, err
	}
	return spec, os.WriteFile(messageFile, nil, 0o600)
}

func (p *pod) hostname() string {
	name := cmp.Or(p.object.Spec.Hostname, p.object.Name)
	return strings.TrimRight(name[:min(len(name), 63)], "-.")
}

func (p *pod) hosts() string {
	names := p.hostname()
	if subdomain := p.object.Spec.Subdomain; subdomain != "" {
		names = fmt.Sprintf("%s.%s.%s.svc.%s\t%[1]s", names, subdomain, p.object.Namespace, network.Domain)
	}
	lines := []string{"127.0.0.1\tlocalhost", "::1\tlocalhost", p.address + "\t" + names}
	for _, alias := range p.object.Spec.HostAliases {
		lines = append(lines, alias.IP+"\t"+strings.Join(alias.Hostnames, "\t"))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (r *program) Wait() (int, string) {
	code := r.Container.Wait()
	message, _ := os.ReadFile(r.messageFile) // having none is usual
	return code, string(message[max(0, len(message)-maxMessage):])
}

// Exec takes any path that ends in one of the program's names for the program.
func (r *program) Exec(ctx context.Context, argv []string, streams container.Streams) (int, error) {
	command := r.command
	if command.Argv = argv; !slices.Contains(r.names, path.Base(argv[0])) {
		command.Path = argv[0]
	}
	return r.Container.Exec(ctx, command, streams)
}
