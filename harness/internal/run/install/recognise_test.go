package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	authorizationv1 "k8s.io/api/authorization/v1"
)

func TestAnOperatorFollowsACustomResourceAndActs(t *testing.T) {
	type rules = []authorizationv1.ResourceRule
	rule := func(group string, verbs ...string) authorizationv1.ResourceRule {
		return authorizationv1.ResourceRule{APIGroups: []string{group}, Resources: []string{"*"}, Verbs: verbs}
	}
	anybody := rule("authorization.k8s.io", "create")
	assert.True(t, operates(rules{rule("*", "*")}))
	assert.True(t, operates(rules{rule("example.com", "watch"), rule("apps", "create")}))
	assert.False(t, operates(rules{rule("example.com", "list", "watch"), anybody}), "a sidecar that reads its settings")
	assert.False(t, operates(rules{rule("", "*"), rule("networking.k8s.io", "watch")}), "an ingress controller")
	assert.False(t, operates(rules{rule("example.com", "get", "create")}), "a test's client")
}
