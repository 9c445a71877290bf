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

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

const maxMessage = 4096

// program is an image's program, running in a container.
type program struct {
	*container.Container

	entry       entry
	command     container.Command
	messageFile string
}

func (i *instance) startProgram(image cluster.Image, argv []string, env environment) (process, error) {
	p := i.pod
	if !p.real {
		return nil, fmt.Errorf("sim cannot start a program in pod %s, which began with stubs alone", p.object.Name)
	}
	r := &program{messageFile: filepath.Join(p.dir, i.spec.Name+".message")}
	spec, err := p.containerSpec(i.spec, env, r.messageFile)
	if err != nil {
		return nil, err
	}
	spec.Command = container.Command{Argv: argv, Env: env.list(), Dir: path.Join("/", cmp.Or(i.spec.WorkingDir, image.WorkingDir))}
	if r.entry, err = enter(&spec, image, i.spec); err != nil {
		return nil, err
	}
	if !p.Network.IsIsolated() {
		spec.Command.Path = image.Binary
		return i.startLocal(spec, env)
	}
	r.command = spec.Command
	return r, p.attachment.Namespace.Do(func() error {
		r.Container, err = container.Start(spec, i.log)
		return err
	})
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

func (r *program) Exec(ctx context.Context, argv []string, streams container.Streams) (int, error) {
	command := r.command
	command.Path, command.Argv = r.entry(argv)
	return r.Container.Exec(ctx, command, streams)
}
