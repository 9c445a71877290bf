package endstate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
)

func TestADetourMayLeaveTracesButNoOldSpec(t *testing.T) {
	type script = *activitytest.Script
	type operator = activitytest.Operator
	update := func(object, fields string) happening {
		return func(_ script, op operator) { op.Update(object, fields) }
	}
	create := func(object string) happening {
		return func(s script, op operator) { op.Create(object, s.OwnedBy("Database/db")) }
	}
	clean := []*endstate.State{execute(t, 0, nil), execute(t, 1, nil)}
	for name, c := range map[string]struct {
		happen happening
		found  string
	}{
		"a label of the old spec":  {update("Deployment/proxy", "spec: {template: {metadata: {labels: {tier: front}}}}"), "FieldDiffers Deployment/proxy"},
		"a value of the old spec":  {update("ConfigMap/db", "data: {mode: safe}"), "FieldDiffers ConfigMap/db"},
		"a child of the old spec":  {create("Service/db-metrics"), "ObjectExtra Service/db-metrics"},
		"a child that has gone":    {func(_ script, op operator) { op.Delete("Service/db") }, "ObjectMissing Service/db"},
		"the mark of a roll":       {update("Deployment/proxy", "spec: {template: {metadata: {annotations: {rolled: twice}}}}"), ""},
		"what cannot change":       {update("StatefulSet/db", "spec: {volumeClaimTemplates: [{metadata: {name: data, labels: {tier: front}}}]}"), ""},
		"a status":                 {update("Database/db", "status: {upgrades: 2}"), ""},
		"replicas left to others":  {update("StatefulSet/db", activitytest.Replicas(3, 3)), ""},
		"replicas of the old spec": {update("Deployment/proxy", activitytest.Replicas(3, 3)), "FieldDiffers Deployment/proxy"},
		"credentials":              {create("Secret/db-tls"), ""},
		"data":                     {create("PersistentVolumeClaim/data-db-9"), ""},
		"an earlier configuration": {create("ConfigMap/db-5f7c9d8b"), ""},
		"a child made again": {func(s script, op operator) {
			op.Delete("Secret/db")
			op.Create("Secret/db", s.OwnedBy("Database/db"), "data: {key: other}")
		}, ""},
	} {
		detour := func(s script, op operator) {
			for _, spec := range []string{"spec: {podLabels: {tier: front}}", "spec: {podLabels: null}"} {
				s.Set("Database/db", spec)
				s.Record(history.Record{Step: &history.Step{Phase: history.Passed, Traits: history.Traits{history.Submits}, Objects: []history.Ref{s.Ref("Database/db")}}})
			}
			c.happen(s, op)
		}
		options := endstate.Options{Check: endstate.SameEndState}
		assert.Equal(t, c.found, strings.Join(found(endstate.Compare(clean, execute(t, 2, detour), options)), ", "), name)
		assert.NotEmpty(t, endstate.Compare(clean, execute(t, 2, c.happen), options), "%s counts after a fault", name)
	}
}
