package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

type file struct {
	content string
	mode    fs.FileMode
}

type token struct {
	value   string
	renewAt time.Time
}

// projectionOf restates a volume of API data as a projected one. It is nil for any other.
func projectionOf(source corev1.VolumeSource) *corev1.ProjectedVolumeSource {
	single := func(mode *int32, only corev1.VolumeProjection) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{DefaultMode: mode, Sources: []corev1.VolumeProjection{only}}
	}
	if s := source.Secret; s != nil {
		return single(s.DefaultMode, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: s.SecretName}, Items: s.Items, Optional: s.Optional,
		}})
	}
	if s := source.ConfigMap; s != nil {
		return single(s.DefaultMode, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: s.LocalObjectReference, Items: s.Items, Optional: s.Optional,
		}})
	}
	if s := source.DownwardAPI; s != nil {
		return single(s.DefaultMode, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: s.Items}})
	}
	return source.Projected
}

// project gathers a volume's files. For stubs it only sees that they exist.
func (p *pod) project(ctx context.Context, v *volume, spec *corev1.ProjectedVolumeSource) error {
	files := map[string]file{}
	add := func(path, content string, mode *int32) {
		files[path] = file{content, fs.FileMode(ptr.Deref(cmp.Or(mode, spec.DefaultMode), 0o644))}
	}
	for _, source := range spec.Sources {
		var err error
		switch {
		case source.Secret != nil:
			s := source.Secret
			err = projectKeys(ctx, p.secret, s.Name, s.Items, s.Optional, add)
		case source.ConfigMap != nil:
			s := source.ConfigMap
			err = projectKeys(ctx, p.configMap, s.Name, s.Items, s.Optional, add)
		case !p.real:
		case source.DownwardAPI != nil:
			err = p.projectFields(source.DownwardAPI.Items, add)
		case source.ServiceAccountToken != nil:
			err = p.projectToken(ctx, v, source.ServiceAccountToken, add)
		}
		if err != nil {
			return err
		}
	}
	if !p.real || v.files != nil && maps.Equal(files, v.files) {
		return nil
	}
	return v.replace(files)
}

type addFile func(path, content string, mode *int32)

func projectKeys(ctx context.Context, read func(context.Context, string) (map[string][]byte, error),
	name string, items []corev1.KeyToPath, mayLack *bool, add addFile,
) error {
	data, err := optional(mayLack)(read(ctx, name))
	if err != nil {
		return err
	}
	if len(items) == 0 {
		for key, value := range data {
			add(key, string(value), nil)
		}
	}
	for _, item := range items {
		if value, ok := data[item.Key]; ok {
			add(item.Path, string(value), item.Mode)
		} else if !ptr.Deref(mayLack, false) {
			return fmt.Errorf("%s references non-existent key: %s", name, item.Key)
		}
	}
	return nil
}

func (p *pod) projectFields(items []corev1.DownwardAPIVolumeFile, add addFile) (err error) {
	for _, item := range items {
		var value string
		if item.FieldRef != nil {
			value, err = p.field(item.FieldRef.FieldPath)
		} else {
			value, err = p.resource(item.ResourceFieldRef, "")
		}
		if err != nil {
			return err
		}
		add(item.Path, value, item.Mode)
	}
	return nil
}

func (p *pod) projectToken(ctx context.Context, v *volume, spec *corev1.ServiceAccountTokenProjection, add addFile) error {
	held := v.tokens[spec.Path]
	if time.Now().After(held.renewAt) {
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: spec.ExpirationSeconds,
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.object.Name, UID: p.object.UID},
		}}
		if spec.Audience != "" {
			request.Spec.Audiences = []string{spec.Audience}
		}
		accounts := p.Client.CoreV1().ServiceAccounts(p.object.Namespace)
		issued, err := accounts.CreateToken(ctx, p.object.Spec.ServiceAccountName, request, metav1.CreateOptions{})
		if err != nil {
			p.pokeAt(time.Now().Add(retryDelay))
			return fmt.Errorf("fetch token: %w", err)
		}
		held = token{issued.Status.Token, time.Now().Add(time.Until(issued.Status.ExpirationTimestamp.Time) * 4 / 5)}
		if v.tokens == nil {
			v.tokens = map[string]token{}
		}
		v.tokens[spec.Path] = held
	}
	p.pokeAt(held.renewAt)
	add(spec.Path, held.value, nil)
	return nil
}

// replace swaps in all files at once, behind the link ..data, which is the
// layout that programs watch for.
func (v *volume) replace(files map[string]file) error {
	if err := os.MkdirAll(v.dir, 0o755); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(v.dir, time.Now().UTC().Format("..2006_01_02_15_04_05."))
	if err != nil {
		return err
	}
	for name, f := range files {
		path := filepath.Join(fresh, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f.content), f.mode), os.Chmod(path, f.mode)); err != nil {
			return err
		}
	}
	link := filepath.Join(v.dir, "..data")
	stale, _ := os.Readlink(link) // there is none at first
	if err := cmp.Or(os.Symlink(filepath.Base(fresh), link+"_tmp"), os.Rename(link+"_tmp", link)); err != nil {
		return err
	}
	before, after := topLevel(v.files), topLevel(files)
	v.files = files
	for name := range after {
		if !before[name] {
			err = cmp.Or(err, os.Symlink("..data/"+name, filepath.Join(v.dir, name)))
		}
	}
	for name := range before {
		if !after[name] {
			err = cmp.Or(err, os.Remove(filepath.Join(v.dir, name)))
		}
	}
	if stale != "" {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(v.dir, stale)))
	}
	return err
}

func topLevel(files map[string]file) map[string]bool {
	names := map[string]bool{}
	for path := range files {
		name, _, _ := strings.Cut(filepath.Clean(path), "/")
		names[name] = true
	}
	return names
}
