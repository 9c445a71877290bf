package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// subject is the sample that is changed and deleted, or nil.
func (p *project) subject() *sample {
	if i := slices.IndexFunc(p.samples, func(s *sample) bool { return p.isOurs(s.Object) }); i >= 0 {
		return p.samples[i]
	}
	return nil
}

// chooseChange scales the sample up if its CRD allows that, and else labels it.
func (p *project) chooseChange() error {
	s := p.subject()
	if p.options.Change != "" {
		return p.givenChange(s)
	}
	if s == nil {
		return nil
	}
	for _, field := range replicaFields(s) {
		n, written, _ := unstructured.NestedInt64(s.Object.Object, field...)
		if !written {
			n = defaultCount(s, field[1])
		}
		grown := n + 1
		if n > 1 && n%2 == 1 {
			grown++ // a quorum stays odd
		}
		if p.setChange(s, field, grown) == nil {
			p.guess("change", fmt.Sprintf("%s=%d", strings.Join(field, "."), grown), "it looks like a number of replicas, and the CRD allows it")
			return nil
		}
	}
	p.guess("change", "metadata.labels.changed-by=seatrial", "no field of the sample is safe to change")
	return p.setChange(s, []string{"metadata", "labels", "changed-by"}, "seatrial")
}

func (p *project) givenChange(s *sample) error {
	field, text, paired := strings.Cut(p.options.Change, "=")
	var value any
	switch err := utilyaml.Unmarshal([]byte(text), &value); {
	case !paired || field == "" || err != nil:
		return fmt.Errorf("--change %s: write FIELD=VALUE, such as spec.replicas=3", p.options.Change)
	case s == nil:
		return errors.New("--change: there is no sample to change; name one with --sample")
	}
	if err := p.setChange(s, strings.Split(field, "."), value); err != nil {
		return fmt.Errorf("--change: %w", err)
	}
	p.guess("change", p.options.Change, given)
	return nil
}

// setChange takes a change, unless the CRD refuses it.
func (p *project) setChange(s *sample, field []string, value any) error {
	changed, patch := manifest.Document{Object: s.Object.DeepCopy()}, scenario.Object{}
	err := cmp.Or(unstructured.SetNestedField(changed.Object.Object, value, field...), unstructured.SetNestedField(patch, value, field...))
	if err == nil && s.version != nil {
		err = s.version.Check(changed, s.Object)
	}
	if err == nil {
		p.change = patch
	}
	return err
}

var replicaCount = regexp.MustCompile(`(?i)^(replicas|replicacount|size|clustersize|instances|numberofinstances|members|nodes|count)$`)

func defaultCount(s *sample, key string) int64 {
	n := int64(1)
	if value := s.version.Spec()[key].Default; value != nil {
		_ = json.Unmarshal(value.Raw, &n) // the schema has it as an integer
	}
	return n
}

// replicaFields returns the fields that look like a number of replicas, the
// shallowest first. One that the sample leaves out counts only if no webhook
// can object, since more than one replica often takes further settings.
func replicaFields(s *sample) (fields [][]string) {
	leaves(s.Object.Object["spec"], []string{"spec"}, func(path []string, _ any) {
		if _, isNumber, _ := unstructured.NestedInt64(s.Object.Object, path...); isNumber && len(path) <= 3 && replicaCount.MatchString(path[len(path)-1]) {
			fields = append(fields, path)
		}
	})
	if v := s.version; v != nil && !v.Validated {
		for _, key := range slices.Sorted(maps.Keys(v.Spec())) {
			if replicaCount.MatchString(key) && v.Spec()[key].Type == "integer" {
				fields = append(fields, []string{"spec", key})
			}
		}
	}
	return bestFirst(fields, func(path []string) int { return -len(path) })
}
