package install

import (
	"testing"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
)

func TestPlanRefusesTheWebhooksThatOLMDoes(t *testing.T) {
	type spec = operatorsv1alpha1.ClusterServiceVersionSpec
	for want, change := range map[string]func(*spec){
		"twice":         func(s *spec) { s.WebhookDefinitions = append(s.WebhookDefinitions, s.WebhookDefinitions[0]) },
		`the group "*"`: func(s *spec) { s.WebhookDefinitions[0].Rules[0].APIGroups = []string{"*"} },
		`the group "operators.coreos.com"`: func(s *spec) {
			s.WebhookDefinitions[0].Rules[0].APIGroups = []string{"apps", "operators.coreos.com"}
		},
		`"*" in the group admissionregistration.k8s.io`: func(s *spec) {
			rule := &s.WebhookDefinitions[0].Rules[0]
			rule.APIGroups, rule.Resources = []string{"admissionregistration.k8s.io"}, []string{"*"}
		},
		"wants a CRD": func(s *spec) {
			s.InstallModes[0].Supported, s.InstallModes[1].Supported, s.WebhookDefinitions[0].Type = false, true, operatorsv1alpha1.ConversionWebhook
		},
		"does not own": func(s *spec) {
			s.InstallModes[0].Supported, s.InstallModes[1].Supported, s.CustomResourceDefinitions.Owned = false, true, nil
			s.WebhookDefinitions[0].Type, s.WebhookDefinitions[0].ConversionCRDs = operatorsv1alpha1.ConversionWebhook, []string{"widgets.example.com"}
		},
		"AllNamespaces alone": func(s *spec) {
			s.InstallModes[1].Supported = true
			s.WebhookDefinitions[0].Type = operatorsv1alpha1.ConversionWebhook
			s.WebhookDefinitions[0].ConversionCRDs = []string{"widgets.example.com"}
		},
	} {
		b := readVersion(t, "1")
		change(&b.csv.Spec)
		_, err := planOf(b)
		assert.ErrorContains(t, err, want)
	}
}
