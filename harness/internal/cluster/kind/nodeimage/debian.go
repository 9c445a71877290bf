package nodeimage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

const rootFile = "root.tar"

var bootstrap = []string{
	"--variant=apt",
	"--include=systemd,dbus,iptables,nftables,iproute2,conntrack,ethtool,kmod,procps,runc,containernetworking-plugins,catatonit,ca-certificates",
	"--dpkgopt=path-exclude=/usr/share/doc/*",
	"--dpkgopt=path-exclude=/usr/share/man/*",
	"--dpkgopt=path-exclude=/usr/share/locale/*",
	"bookworm",
}

func debianKey() string {
	sum := sha256.Sum256(fmt.Append(nil, bootstrap, runtime.GOARCH))
	return fmt.Sprintf("%x", sum[:8])
}

func debianPossible() error {
	cache, err := binaries.CacheDir()
	if _, missing := exec.LookPath("mmdebstrap"); err == nil && missing != nil && !binaries.Intact(filepath.Join(cache, "debian-"+debianKey())) {
		return errors.New("building the node image needs mmdebstrap, from the package of that name")
	}
	return err
}

// debian returns the path of an archive of Debian's root file system.
func debian(ctx context.Context, log *slog.Logger) (string, error) {
	dir, err := binaries.Cached(ctx, "debian-"+debianKey(), log, func(dir, _ string) error {
		log.Info("installing Debian's packages for the node image; this is done once")
		defer binaries.Progress(log, func() string { return "installing Debian's packages" })()
		root, err := os.Create(filepath.Join(dir, rootFile))
		if err != nil {
			return err
		}
		var output bytes.Buffer
		cmd := exec.CommandContext(ctx, "mmdebstrap", slices.Concat([]string{"--format=tar"}, bootstrap, []string{"-"})...)
		cmd.Stdout, cmd.Stderr = root, &output
		// On SIGINT it undoes its mounts and removes its folder.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
		cmd.WaitDelay = 10 * time.Second
		if err := errors.Join(cmd.Run(), root.Close()); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return fmt.Errorf("mmdebstrap: %w\n%s", err, output.Bytes()[max(0, output.Len()-2000):])
		}
		return nil
	})
	return filepath.Join(dir, rootFile), err
}
