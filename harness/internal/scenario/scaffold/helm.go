package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/chart"
)

var otherValues = regexp.MustCompile(`^((values|ci)/[^/]+|values[-._].+)\.ya?ml$`)

// openChart renders a chart with its defaults or, if those do not suffice, with
// one of the values files that it comes with.
func (p *project) openChart(i *installer) error {
	if p.options.Values != "" {
		file, err := p.relative(p.options.Values)
		if err != nil {
			return fmt.Errorf("--values: %w", err)
		}
		return p.renderWith(i, file)
	}
	cause := p.renderWith(i, "")
	for _, file := range p.files {
		below, inChart := strings.CutPrefix(file, strings.TrimPrefix(i.Chart+"/", "./"))
		if cause != nil && inChart && otherValues.MatchString(below) && p.renderWith(i, file) == nil {
			return nil
		}
	}
	return cause
}

// renderWith switches off each subchart that has not been fetched, if the chart allows that.
func (p *project) renderWith(i *installer, valuesFile string) error {
	i.Values, i.valuesFile, i.remarks = scenario.Object{}, valuesFile, nil
	if valuesFile != "" {
		if err := utilyaml.Unmarshal(p.text(valuesFile), &i.Values); err != nil || i.Values == nil {
			return fmt.Errorf("%s: %w", valuesFile, cmp.Or(err, errors.New("it has no values")))
		}
	}
	for {
		rendered, err := chart.Render(scenario.Helm{Chart: p.path(i.Chart), Values: i.Values}, "operator", runNamespace)
		missing, lacksSubchart := errors.AsType[chart.MissingSubchart](err)
		if !lacksSubchart || missing.Condition == "" {
			i.documents = slices.Concat(rendered.Templates, rendered.CRDs)
			return err
		}
		condition, _, _ := strings.Cut(missing.Condition, ",")
		keys := strings.Split(strings.TrimSpace(condition), ".")
		if _, tried, _ := unstructured.NestedBool(i.Values, keys...); tried || unstructured.SetNestedField(i.Values, false, keys...) != nil {
			return err
		}
		i.remarks = append(i.remarks, fmt.Sprintf("its subchart %s is not in charts/, so %s is false", missing.Name, condition))
	}
}
