package binaries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"runtime"
)

const etcd = "etcd"

var kubernetesPrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// Programs are etcd and a Kubernetes control plane, for this machine.
type Programs struct {
	Version Version
	// Paths are by the programs' names.
	Paths map[string]string
}

// Source says which control plane is wanted.
type Source struct {
	// Dir holds the programs, with or without etcd. If it is empty, Version counts.
	Dir string
	// Version is zero for Default.
	Version Version
	// Offline forbids downloads.
	Offline bool
}

// Get takes each program from the first place that has it: Dir, the
// release archive, the cache, the project's download site, or its pinned source.
func (s Source) Get(ctx context.Context, log *slog.Logger) (Programs, error) {
	programs, err := s.kubernetes(ctx, log)
	if err == nil && programs.Paths[etcd] == "" {
		programs.Paths[etcd], err = s.etcd(ctx, log)
	}
	return programs, err
}

// Describe says where Get would find Default, or why it could not. It
// builds and downloads nothing.
func (s Source) Describe(ctx context.Context, log *slog.Logger) (string, error) {
	if dir, ok := ControlPlane(runtime.GOOS).atHand(ctx, log); ok {
		return "is in " + dir, nil
	}
	if cached, err := (releases{log: log}).controlPlane(ctx, Default); err == nil {
		return "is in " + filepath.Dir(filepath.Dir(cached.Paths[kubernetesPrograms[0]])), nil
	}
	if s.releases(log).online {
		return "will be downloaded on first use", nil
	}
	if _, err := exec.LookPath("go"); err != nil {
		return "", errors.New("the control plane must be built, which needs Go; a release archive brings it")
	}
	return "will be built on first use, which takes minutes", nil
}

// releases are online only on Linux: Kubernetes publishes no other control plane.
func (s Source) releases(log *slog.Logger) releases {
	return releases{online: !s.Offline && runtime.GOOS == "linux", log: log}
}

func (s Source) kubernetes(ctx context.Context, log *slog.Logger) (Programs, error) {
	if s.Dir != "" {
		return InFolder(ctx, s.Dir)
	}
	wanted, own := cmp.Or(s.Version, Default), ControlPlane(runtime.GOOS)
	if !wanted.Covers(Default) {
		programs, err := s.releases(log).controlPlane(ctx, wanted)
		switch {
		case errors.Is(err, errNotCached) && runtime.GOOS != "linux":
			err = errors.New("its control plane is published for Linux alone; use --backend kind, or --control-plane")
		case errors.Is(err, errNotCached):
			err = fmt.Errorf("%w, and offline it cannot be downloaded; run once online, or use --control-plane", err)
		}
		if err != nil {
			return programs, fmt.Errorf("get Kubernetes %s: %w", wanted, err)
		}
		return programs, nil
	}
	dir, ok := own.atHand(ctx, log)
	if !ok {
		programs, err := s.releases(log).controlPlane(ctx, Default)
		if err == nil {
			return programs, nil
		}
		if dir, err = kubernetesSite.buildInstead(ctx, err, log); err != nil {
			return programs, err
		}
	}
	programs := Programs{Version: Default, Paths: map[string]string{}}
	for _, name := range own.Aliases {
		programs.Paths[name] = filepath.Join(dir, name)
	}
	return programs, nil
}

func (s Source) etcd(ctx context.Context, log *slog.Logger) (string, error) {
	if dir, ok := ControlPlane(runtime.GOOS).atHand(ctx, log); ok {
		return filepath.Join(dir, etcd), nil
	}
	path, err := s.releases(log).etcd(ctx)
	if err == nil {
		return path, nil
	}
	dir, err := etcdSite.buildInstead(ctx, err, log)
	return filepath.Join(dir, etcd), err
}

// buildInstead follows a download that failed or was not allowed. It does not
// paper over a mirror that is wrong, or a file that was changed on its way.
func (s site) buildInstead(ctx context.Context, failure error, log *slog.Logger) (dir string, err error) {
	if !errors.Is(failure, errNotCached) {
		_, noGo := exec.LookPath("go")
		if noGo != nil || s.mirror() != "" || errors.Is(failure, errChecksum) || ctx.Err() != nil {
			return "", fmt.Errorf("download the control plane (%s sets a mirror): %w", s.variable, failure)
		}
		log.Warn(fmt.Sprintf("the control plane cannot be downloaded, so it is built: %v", failure))
	}
	return ControlPlane(runtime.GOOS).Build(ctx, log)
}

// InFolder returns the programs of a folder, which may lack etcd.
func InFolder(ctx context.Context, dir string) (programs Programs, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return programs, err
	}
	programs.Paths = map[string]string{}
	for _, name := range kubernetesPrograms {
		if programs.Paths[name], err = exec.LookPath(filepath.Join(dir, name)); err != nil {
			return programs, err
		}
	}
	programs.Paths[etcd], _ = exec.LookPath(filepath.Join(dir, etcd))
	programs.Version, err = VersionOf(ctx, programs.Paths[kubernetesPrograms[0]])
	return programs, err
}
