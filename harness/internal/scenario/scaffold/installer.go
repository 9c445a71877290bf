package scaffold

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/crd"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// installer is one way to install the operator. One of Manifests, Chart and Bundle is set.
type installer struct {
	Manifests     []string
	Chart, Bundle string
	Values        scenario.Object
	// Namespace is the one that its bindings take for granted.
	Namespace string
	// CRDs are applied first, if the installer has none.
	CRDs []string
	// Generated are the files that make manifests has yet to write, when run in MakeDir.
	Generated []string
	MakeDir   string

	why, valuesFile string
	// documents are what it creates, as far as that can be known.
	documents []manifest.Document
	crds      crd.Set
	// flaws may keep the operator from working, and remarks will not.
	flaws, remarks []string
}

func (i *installer) String() string { return i.Chart + i.Bundle + strings.Join(i.Manifests, ",") }

// runNamespace stands for the run's namespace while a chart is rendered.
const runNamespace = "seatrial-run"

// chooseInstaller takes the first candidate without a flaw, or else the one with fewest.
func (p *project) chooseInstaller() error {
	var tried []*installer
	var problems []error
	candidates, err := p.candidates()
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		if err := p.open(candidate); err != nil {
			problems = append(problems, fmt.Errorf("%s cannot be installed: %s", candidate, p.brief(err)))
		} else if len(containers(candidate.documents)) > 0 && (len(candidate.flaws) == 0 || len(rules(candidate.documents)) > 0) {
			candidate.flaws = append(candidate.flaws, p.flaws(candidate)...)
			if tried = append(tried, candidate); len(candidate.flaws) == 0 {
				break
			}
		}
	}
	switch {
	case len(tried) == 0 && len(problems) > 0:
		return errors.Join(problems...)
	case len(tried) == 0 && p.options.Installer != "":
		return fmt.Errorf("--installer %s has no Deployment, StatefulSet or DaemonSet", p.options.Installer)
	case len(tried) == 0:
		return fmt.Errorf("%s has no operator that init knows: no Kustomization, Helm chart, OLM bundle or manifest with a Deployment; name one with --installer", p.dir)
	}
	p.install = slices.MinFunc(tried, func(a, b *installer) int { return len(a.flaws) - len(b.flaws) })
	for _, problem := range problems {
		p.unusedf("%v", problem)
	}
	for _, passed := range tried[:slices.Index(tried, p.install)] {
		p.unusedf("%s: %s", passed, passed.flaws[0])
	}
	for _, flaw := range p.install.flaws {
		p.lacksf("the installer may not work: %s", flaw)
	}
	if len(ofKind(p.install.documents, crdKind))+len(p.install.Generated)+len(p.holding(crdKind)) == 0 {
		p.lacksf("the repository has no CRD; unless the operator creates its own, generate them and name them with --crds")
	}
	p.guess("installer", p.install.String(), strings.Join(append([]string{p.install.why}, p.install.remarks...), "; "))
	if p.install.valuesFile != "" {
		p.guess("values", p.install.valuesFile, unlessGiven(p.options.Values, "the chart's defaults do not suffice"))
	}
	if len(p.install.CRDs) > 0 {
		p.guess("crds", strings.Join(p.install.CRDs, ","), unlessGiven(p.options.CRDs, "the installer has no CRD"))
	}
	return nil
}

var operatorLike = regexp.MustCompile(`(?i)manager|operator|controller`)

// candidates lists the ways to install, the likeliest first: what make deploy applies, Kubebuilder's
// Kustomization, charts, bundles, plain manifests, other Kustomizations, and
// then all of those again among the tests, examples and past releases.
func (p *project) candidates() ([]*installer, error) {
	if p.options.Installer != "" {
		return p.named()
	}
	var kubebuilder, charts, bundles, plain, kustomizations []*installer
	kustomized := p.folders(konfig.RecognizedKustomizationFileNames()...)
	for _, dir := range kustomized {
		if strings.HasSuffix("/"+dir, "/config/default") {
			kubebuilder = append(kubebuilder, &installer{Manifests: []string{dir}, why: "Kubebuilder's Kustomization"})
		} else if !kubebuilderPart.MatchString(dir) {
			kustomizations = append(kustomizations, &installer{Manifests: []string{dir}, why: "a Kustomization"})
		}
	}
	for _, dir := range p.folders("Chart.yaml") {
		if parent := path.Dir(dir); path.Base(parent) != "charts" || !p.exists(path.Join(parent, "..", "Chart.yaml")) {
			charts = append(charts, &installer{Chart: dir, why: "a Helm chart"})
		}
	}
	for _, file := range p.holding("ClusterServiceVersion") {
		if dir := path.Dir(file); path.Base(dir) == "manifests" && !slices.Contains(kustomized, dir) {
			bundles = append(bundles, &installer{Bundle: path.Dir(dir), why: "an OLM bundle"})
		}
	}
	for _, file := range p.holding("Deployment", "StatefulSet") {
		if dir := path.Dir(file); !slices.Contains(kustomized, dir) && (path.Base(dir) == "manager" || !kubebuilderPart.MatchString(dir)) || slices.Contains(p.kinds[file], "ServiceAccount") {
			plain = append(plain, &installer{Manifests: p.withRBAC(file), why: "plain manifests"})
		}
	}
	slices.SortStableFunc(bundles, func(a, b *installer) int { return versionIn(b.Bundle).Compare(versionIn(a.Bundle)) })
	const triedOfEachSort = 4
	var own, others []*installer
	for _, sort := range [][]*installer{kubebuilder, charts, bundles, plain, kustomizations} {
		sort = bestFirst(sort, p.promise)
		for _, candidate := range sort[:min(len(sort), triedOfEachSort)] {
			if peripheral.MatchString(candidate.String()) || versioned.MatchString(candidate.String()) {
				others = append(others, candidate)
			} else {
				own = append(own, candidate)
			}
		}
	}
	for _, candidate := range others {
		candidate.flaws = []string{"it lies among tests, examples or past releases"}
	}
	return slices.Concat(p.deployed(), own, others), nil
}

// deployed is what make deploy applies, if that is not Kubebuilder's config/default, which has then
// mostly been left behind.
func (p *project) deployed() []*installer {
	for _, m := range p.makefiles() {
		for _, t := range m.targets {
			if t.name != "deploy" || !p.exists(path.Join(path.Dir(m.path), "config/default")) || peripheral.MatchString(m.path) {
				continue
			}
			for _, words := range t.commands {
				applied := flagValue(words, "-k", "-f")
				if at := slices.Index(words, "build"); at > 0 && at+1 < len(words) && strings.Contains(strings.ToLower(words[at-1]), "kustomize") {
					applied = words[at+1]
				} else if !slices.Contains(words, "apply") && !slices.Contains(words, "create") {
					continue
				}
				rel := path.Join(path.Dir(m.path), applied)
				if applied != "" && p.exists(rel) && !strings.HasSuffix(rel, "config/default") && !peripheral.MatchString(rel) {
					return []*installer{{Manifests: []string{rel}, why: "make deploy applies it"}}
				}
			}
		}
	}
	return nil
}

var (
	kubebuilderPart = regexp.MustCompile(`(^|/)config/(crd|rbac|manager|webhook|certmanager|prometheus|samples|scorecard|manifests|network-policy|components)(/|$)`)
	versioned       = regexp.MustCompile(`\d+\.\d+\.\d+`)
	wholeInstall    = regexp.MustCompile(`(?i)default|install|bundle|deploy|base|all-in-one`)
)

func versionIn(path string) semver.Version {
	version, _ := semver.Parse(versioned.FindString(path)) // without one it is zero
	return version
}

// promise ranks the candidates of one sort by their names.
func (p *project) promise(i *installer) int {
	where := strings.TrimSuffix(i.String(), "config/default")
	name := path.Base(where)
	return 8*count(!peripheral.MatchString(where), !versioned.MatchString(where)) + 4*count(where == "", name == p.name) + 2*count(operatorLike.MatchString(name)) +
		count(wholeInstall.MatchString(name)) + 2*count(slices.Contains(p.kinds[where], "CustomResourceDefinition"))
}

// withRBAC returns the file of a workload and, unless it is complete, those beside it that it
// needs, or else the rbac folder beside its own.
func (p *project) withRBAC(workload string) []string {
	if slices.Contains(p.kinds[workload], "ServiceAccount") && slices.ContainsFunc(p.kinds[workload], isBinding) {
		return []string{workload}
	}
	supporting := []string{"Namespace", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "ConfigMap", "Service", "CustomResourceDefinition"}
	var files []string
	whole := true
	for _, file := range p.files {
		if path.Dir(file) != path.Dir(workload) || !yamltree.HasExtension(file) {
			continue
		}
		supports := len(p.kinds[file]) > 0 && !slices.ContainsFunc(p.kinds[file], func(kind string) bool { return !slices.Contains(supporting, kind) })
		if whole = whole && (supports || file == workload); supports || file == workload {
			files = append(files, file)
		}
	}
	var rbac []string
	if dir := path.Join(path.Dir(workload), "../rbac"); dir != path.Dir(workload) &&
		!slices.ContainsFunc(files, func(file string) bool { return slices.ContainsFunc(p.kinds[file], isBinding) }) &&
		slices.ContainsFunc(p.holding("RoleBinding", "ClusterRoleBinding"), func(file string) bool { return path.Dir(file) == dir }) {
		rbac = []string{dir}
	}
	if whole {
		files = []string{path.Dir(workload)}
	}
	return append(files, rbac...)
}

func isBinding(kind string) bool { return strings.HasSuffix(kind, "RoleBinding") }

// named is the installer that the user gave.
func (p *project) named() ([]*installer, error) {
	i := &installer{why: given}
	for name := range strings.SplitSeq(p.options.Installer, ",") {
		rel, err := p.relative(name)
		if err != nil {
			return nil, fmt.Errorf("--installer: %w", err)
		}
		switch {
		case p.exists(path.Join(rel, "Chart.yaml")) || path.Ext(rel) == ".tgz":
			return []*installer{{Chart: rel, why: given}}, nil
		case slices.ContainsFunc(p.holding("ClusterServiceVersion"), func(file string) bool { return path.Dir(file) == path.Join(rel, "manifests") }):
			return []*installer{{Bundle: rel, why: given}}, nil
		}
		i.Manifests = append(i.Manifests, rel)
	}
	return []*installer{i}, nil
}

// open finds out what an installer creates.
func (p *project) open(i *installer) (err error) {
	switch {
	case i.Chart != "":
		err = p.openChart(i)
	case i.Bundle != "":
		err = p.openBundle(i)
	default:
		err = p.openManifests(i)
	}
	if err != nil || len(containers(i.documents)) == 0 {
		return err
	}
	if err := p.supplyCRDs(i); err != nil {
		return err
	}
	i.crds.Add(i.documents...)
	return nil
}

func (p *project) openManifests(i *installer) error {
	for _, rel := range i.Manifests {
		documents, err := p.read(rel)
		if root, kubebuilder := strings.CutSuffix(rel, "config/default"); err != nil && kubebuilder {
			documents, err = p.openUngenerated(i, path.Clean(root), err)
		}
		if err != nil {
			return err
		}
		i.documents = append(i.documents, documents...)
	}
	for _, binding := range ofKind(i.documents, "RoleBinding", "ClusterRoleBinding") {
		for _, subject := range mapsAt(binding.Object, "subjects") {
			if namespace := textAt(subject, "namespace"); len(validation.IsDNS1123Label(namespace)) == 0 && slices.ContainsFunc(ofKind(i.documents, "ServiceAccount"), func(account *unstructured.Unstructured) bool {
				return account.GetName() == subject["name"] && account.GetNamespace() == ""
			}) {
				i.Namespace = namespace
			}
		}
	}
	return nil
}

// openBundle adds the CSV's deployments to a bundle's objects.
func (p *project) openBundle(i *installer) (err error) {
	i.documents, err = p.read(path.Join(i.Bundle, "manifests"))
	for _, csv := range slices.Clone(i.documents) {
		for _, deployment := range mapsAt(csv.Object.Object, "spec", "install", "spec", "deployments") {
			object := map[string]any{"kind": "Deployment", "metadata": map[string]any{"name": deployment["name"]}, "spec": deployment["spec"]}
			i.documents = append(i.documents, manifest.Document{Object: &unstructured.Unstructured{Object: object}, Pos: csv.Pos})
		}
	}
	return err
}
