package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/bits"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/scenario/crd"
	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// sample is a custom resource of one of the operator's kinds.
type sample struct {
	manifest.Document
	// file is empty for one of a bundle's examples.
	file string
	// with is all that is applied: what shares its file, such as its Secret, and itself.
	with []manifest.Document
	// inline is true if with differs from the file.
	inline  bool
	version *crd.Version
	// refused is why it cannot be applied.
	refused error
	needs   needs
}

func (s *sample) String() string { return cmp.Or(s.file, "alm-examples: "+s.ref()) }

func (s *sample) ref() string { return s.Object.GetKind() + "/" + s.Object.GetName() }

// chooseSamples takes the plainest sample of the operator's main kind. Other
// kinds mostly need a resource of that kind to work, or a real operand.
func (p *project) chooseSamples() error {
	if len(p.options.Samples) > 0 {
		return p.givenSamples()
	}
	byKind := map[string][]*sample{}
	for _, s := range p.allSamples() {
		byKind[s.Object.GetKind()] = append(byKind[s.Object.GetKind()], s)
	}
	for _, kind := range bestFirst(slices.Sorted(maps.Keys(byKind)), func(kind string) int { return p.importance(kind, byKind[kind]) }) {
		ranked := bestFirst(byKind[kind], p.plainness)
		usable := slices.IndexFunc(ranked, func(s *sample) bool { return p.admit(s) == nil })
		if len(p.samples) == 0 {
			const named = 3
			for _, s := range ranked[:min(named, len(ranked))] {
				if s.refused != nil {
					p.unusedf("the sample %s is left out: %s", s, p.brief(s.refused))
				}
			}
		}
		switch {
		case usable < 0:
		case len(p.samples) == 0:
			p.take(ranked[usable], fmt.Sprintf("the plainest of %d of kind %s", len(ranked), kind))
		case !ranked[usable].inline && ranked[usable].file != p.samples[len(p.samples)-1].file:
			p.others = append(p.others, ranked[usable])
		}
	}
	if len(p.samples) == 0 {
		p.lacksf("no sample resource can be used; name one with --sample, or the checks have little to judge")
	}
	return nil
}

func (p *project) givenSamples() error {
	for _, name := range p.options.Samples {
		file, err := p.relative(name)
		if err == nil {
			_, err = p.read(file)
		}
		if err != nil {
			return fmt.Errorf("--sample: %w", err)
		}
		found := p.samplesIn(file)
		if len(found) == 0 { // it goes with another, or the operator creates its CRD
			documents, _ := p.read(file)
			found = []*sample{{Document: documents[0], file: file, with: documents}}
		}
		s := bestFirst(found, func(s *sample) int { return p.importance(s.Object.GetKind(), nil) })[0]
		if err := p.admit(s); err != nil {
			return fmt.Errorf("--sample: %w", err)
		}
		p.take(s, given)
	}
	return nil
}

func (p *project) allSamples() (all []*sample) {
	kinds := map[string]bool{}
	for _, definition := range ofKind(p.install.documents, crdKind) {
		kinds[crd.Defines(definition).Kind] = true
	}
	files := p.holding(slices.Collect(maps.Keys(kinds))...)
	if len(kinds) == 0 { // they are yet to be generated, or the operator creates them
		files = slices.DeleteFunc(slices.Clone(p.files), func(file string) bool {
			return p.kinds[file] == nil || !sampleFolder.MatchString(file) && (path.Dir(file) != path.Dir(p.install.String()) || len(p.install.Generated) > 0)
		})
	}
	for _, file := range files {
		if !slices.Contains(p.kinds[file], crdKind) && !slices.Contains(p.kinds[file], "ClusterRole") && !notWhole.MatchString(path.Base(file)) && !p.isPatch(file) {
			all = append(all, p.samplesIn(file)...)
		}
	}
	for _, csv := range ofKind(p.install.documents, "ClusterServiceVersion") {
		var examples []*unstructured.Unstructured
		if text := csv.GetAnnotations()["alm-examples"]; text != "" {
			if err := json.Unmarshal([]byte(text), &examples); err != nil {
				p.unusedf("the alm-examples of %s are left out: %v", csv.GetName(), err)
				continue
			}
		}
		for _, object := range examples {
			if document := (manifest.Document{Object: object}); object != nil && p.isOurs(object) {
				all = append(all, &sample{Document: document, with: []manifest.Document{document}, inline: true})
			}
		}
	}
	return all
}

var (
	sampleFolder = regexp.MustCompile(`(?i)(^|[-_/])(samples?|examples?|quickstart)/|^deploy/crds/`)
	notWhole     = regexp.MustCompile(`(?i)assert|error|invalid|illegal|patch|expect|^kustomization\.|golden`)
)

// isPatch reports whether the Kustomization beside a file lays it over another.
func (p *project) isPatch(file string) bool {
	var kustomization types.Kustomization
	_ = yaml.Unmarshal(p.text(path.Join(path.Dir(file), "kustomization.yaml")), &kustomization) // most have none
	//nolint:staticcheck // repositories still use the older key
	return slices.Contains(kustomization.PatchesStrategicMerge, types.PatchStrategicMerge(path.Base(file))) ||
		slices.ContainsFunc(kustomization.Patches, func(patch types.Patch) bool { return path.Clean(patch.Path) == path.Base(file) })
}

func (p *project) samplesIn(file string) (found []*sample) {
	documents, err := p.read(file)
	for _, document := range documents {
		if p.isOurs(document.Object) {
			found = append(found, &sample{Document: document, file: file, with: documents, refused: err, needs: needsOf(document.Object, documents)})
		}
	}
	return found
}

func (p *project) isOurs(object *unstructured.Unstructured) bool {
	gvk := object.GroupVersionKind()
	if len(ofKind(p.install.documents, crdKind)) == 0 {
		groups := permittedGroups(p.install.documents)
		return gotype.Of(gvk) == nil && gvk.Group != "" && (len(p.install.Generated) > 0 || groups[gvk.Group] || groups["*"])
	}
	return p.install.crds.Has(gvk.GroupKind())
}

// admit says why the API server would refuse a sample's file.
func (p *project) admit(s *sample) error {
	if spec, written := s.Object.Object["spec"]; written && spec == nil {
		// A new project's spec is only a comment. That is null, which its CRD may refuse.
		s.Object.Object["spec"], s.inline = map[string]any{}, true
	}
	for _, document := range s.with {
		if s.refused == nil {
			s.refused = cmp.Or(document.Check(), p.install.crds.Check(document))
		}
		if gvk := document.Object.GroupVersionKind(); s.refused == nil && gotype.Of(gvk) == nil && !p.isOurs(document.Object) && len(p.options.Samples) == 0 {
			s.refused = fmt.Errorf("it has a %s, whose CRD is not installed", gvk.GroupKind())
		}
	}
	if problems := validation.IsDNS1123Subdomain(s.Object.GetName()); s.refused == nil && len(problems) > 0 && len(p.options.Samples) == 0 {
		s.refused = fmt.Errorf("%q is no valid name", s.Object.GetName())
	}
	s.version, _ = p.install.crds.Version(s.Document)
	return s.refused
}

// take adds a sample, after the files that hold what it refers to.
func (p *project) take(s *sample, why string) {
	taken := []*sample{}
	for _, name := range s.needs.objects {
		if p.installs(name, s) || slices.ContainsFunc(slices.Concat(p.samples, taken), func(other *sample) bool { return provides(other.with, name) }) {
			continue
		}
		if companion := p.companion(s, name); companion != nil {
			taken = append(taken, companion)
		} else {
			p.lacksf("%s refers to %q, which no file beside it creates; unless the operator does, apply it first", s.ref(), name)
		}
	}
	for _, field := range s.needs.cluster {
		p.lacksf("%s sets %s, which may need another value on a plain cluster", s.ref(), field)
	}
	for _, each := range append(taken, s) {
		p.moveToWatchedNamespace(each, s.Object.GroupVersionKind().Group)
		p.samples = append(p.samples, each)
	}
	p.guess("sample", s.String(), why)
}

var (
	plainName = regexp.MustCompile(`^(minimal|simple|basic|default|quickstart|getting|started|hello|world|single|standalone|slim|tiny|lite)$`)
	// idleWord says nothing of what a sample shows.
	idleWord = regexp.MustCompile(`^(|samples?|examples?|config|docs?|deploy|manifests?|src|cr|crds|test|io|ya?ml|v\d\w*|\d+|user|guides?)$`)
	// accessory kinds act on a resource of another kind, or only hold settings.
	accessory = regexp.MustCompile(`(Backup|Restore|Snapshot|Schedule|User|Role|Grant|Topic|Config|Configuration|Policy|Template|Class|Binding|Rule|Monitor|Authentication|Job|Task|Peering)s?$`)
)

// plainness ranks the samples of one kind. Each word of a path that is not the
// kind's or the project's names a feature that the sample shows off.
func (p *project) plainness(s *sample) int {
	gvk := s.Object.GroupVersionKind()
	fields := len(s.Object.GetLabels())/4 + len(s.Object.GetAnnotations())
	for _, document := range s.with {
		leaves(document.Object.Object["spec"], nil, func([]string, any) { fields++ })
	}
	plain, features := false, 0
	for _, word := range unsafeInName.Split(strings.ToLower(s.file), -1) {
		plain = plain || plainName.MatchString(word)
		features += count(!plainName.MatchString(word) && !idleWord.MatchString(word) && !strings.Contains(strings.ToLower(gvk.Kind)+gvk.Group+p.name, word))
	}
	version, _ := p.install.crds.Version(s.Document)
	offered := sampleFolder.MatchString(s.file) || !peripheral.MatchString(s.file)
	// One that lacks the spec of its kind stands for something else, such as a canary or a patch.
	_, hasSpec := s.Object.Object["spec"]
	return 80*count(offered) + 40*count(hasSpec) + 40*count(version != nil && version.Storage) + 10*count(plain) + 2*count(strings.HasSuffix(s.file, "_"+strings.ToLower(gvk.Kind)+".yaml")) -
		10*features - 15*len(s.needs.objects) - 40*len(s.needs.cluster) - 5*len(s.with) - min(fields, 60)
}

// importance ranks the kinds. The main one is named like the project, has most
// settings and samples, and refers to no other.
func (p *project) importance(kind string, samples []*sample) int {
	project := strings.NewReplacer("operator", "", "controller", "", "kubernetes", "", "k8s", "", "-", "").Replace(p.name)
	name := strings.ToLower(kind)
	stem := strings.TrimSuffix(name, "cluster")
	settings := 0
	for _, s := range samples {
		if version, _ := p.install.crds.Version(s.Document); version != nil {
			settings = max(settings, len(version.Spec()))
		}
	}
	independent := slices.ContainsFunc(samples, func(s *sample) bool { return len(s.needs.objects) == 0 })
	related := stem != "" && project != "" && (strings.Contains(project, stem) || strings.HasPrefix(name, project))
	return 8*count(!accessory.MatchString(kind)) + 3*count(stem == project, name == project) + 2*count(independent, related, stem != name) +
		bits.Len(uint(len(samples))) + bits.Len(uint(settings))
}
