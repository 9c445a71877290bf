package check_test

import "testing"

func TestAChangeArrives(t *testing.T) {
	const service, config = "Service/db", "ConfigMap/db"
	image := func(tag string) string {
		return `spec: {template: {spec: {containers: [{name: db, image: "db:` + tag + `"}]}}}`
	}
	change := func(spec string, then func(*run)) func(*run) {
		return func(r *run) {
			r.Set(db, `spec: {version: "16.1", serviceType: ClusterIP, logLevel: info, retention: 2, podLabels: {tier: a}}`)
			r.op.Update(set, image("16.1"), "spec: {template: {metadata: {labels: {tier: a}}}}")
			r.op.Create(service, r.OwnedBy(db), "spec: {type: ClusterIP}")
			r.op.Create(config, r.OwnedBy(db), `data: {conf: "log_level = info"}`)
			r.Set(db, "spec: "+spec)
			r.op.Update(db, "status: {observedGeneration: 3}")
			then(r)
		}
	}
	const upgrade = `{version: "16.2"}`
	nothing, ignored := func(*run) {}, only("follows-spec ChangeIgnored Database/db")
	verdicts{
		"an image":                             {change(upgrade, nothing), ignored},
		"a Service's type":                     {change("{serviceType: NodePort}", nothing), ignored},
		"a line of a file":                     {change("{logLevel: debug}", nothing), ignored},
		"a label that is removed":              {change("{podLabels: null}", nothing), ignored},
		"only the status follows":              {change(upgrade, func(r *run) { r.op.Update(db, `status: {version: "16.2"}`) }), ignored},
		"only a label follows":                 {change(upgrade, func(r *run) { r.op.Update(set, `metadata: {labels: {version: "16.2"}}`) }), ignored},
		"an error about other things":          {change(upgrade, func(r *run) { r.op.Log(`level=error name=db err="Operation cannot be fulfilled"`) }), ignored},
		"it follows":                           {change(upgrade, func(r *run) { r.op.Update(set, image("16.2")) }), nil},
		"it follows, translated":               {change("{logLevel: debug}", func(r *run) { r.op.Update(config, `data: {conf: "verbosity = 9"}`) }), nil},
		"it is changed back":                   {change(upgrade, func(r *run) { r.Set(db, `spec: {version: "16.1"}`); r.op.Update(db, "status: {observedGeneration: 4}") }), nil},
		"a number that is a child's by chance": {change("{retention: 3}", nothing), nil},
		"the same amount in another unit": {func(r *run) {
			r.Set(db, `spec: {resources: {limits: {cpu: "2"}}}`)
			r.op.Update(set, `spec: {template: {spec: {containers: [{name: db, resources: {limits: {cpu: "2"}}}]}}}`)
			r.Set(db, `spec: {resources: {limits: {cpu: 2000m}}}`)
			r.op.Update(db, "status: {observedGeneration: 3}")
		}, nil},
		"a version that is the same number": {change(`{version: "16.10"}`, nothing), ignored},
		"a list whose items change places": {func(r *run) {
			for _, zones := range []string{"[{name: a}, {name: b}]", "[{name: b}, {name: a}]"} {
				r.Set(db, "spec: {zones: "+zones+"}")
			}
			r.op.Update(db, "status: {observedGeneration: 3}")
		}, nil},
		"an Event refuses":         {change(upgrade, func(r *run) { r.Warn(db, "Upgrade", "upgrades are not supported") }), nil},
		"the status refuses":       {change(upgrade, func(r *run) { r.op.Update(db, "status: {message: version cannot go up}") }), nil},
		"the log refuses":          {change(upgrade, func(r *run) { r.op.Log(`level=info name=db msg="will not apply 16.2"`) }), nil},
		"it only skips a creation": {change(upgrade, func(r *run) { r.op.Log(`level=info name=db msg="exists, skipping" version=16.2`) }), ignored},
		"a file follows, and a variable does not": {func(r *run) {
			r.op.Update(set, "spec: {template: {spec: {containers: [{name: db, env: [{name: LOG_LEVEL, value: info}]}]}}}")
			r.op.Create(config, r.OwnedBy(db), `data: {logLevel: info}`)
			r.Set(db, "spec: {logLevel: info}")
			r.Set(db, "spec: {logLevel: debug}")
			r.op.Update(config, `data: {logLevel: debug}`)
			r.op.Update(db, "status: {observedGeneration: 3}")
		}, ignored},
		"it refuses, and stays at the old generation": {change(upgrade, func(r *run) { r.op.Update(db, "status: {observedGeneration: 2, message: version is immutable}") }), nil},
		"it refuses at each reconcile": {change(upgrade, func(r *run) {
			r.settle(second/4, func(int) { r.Warn(db, "Upgrade", "the change was rejected") })
		}), nil},
		"it refuses, and stops serving": {change(upgrade, func(r *run) {
			r.op.Update(db, "status: {conditions: null, phase: Failed, message: version is immutable}")
		}), only("converges NotReady Database/db")},
		"it is paused": {change(`{version: "16.2", paused: true}`, nothing), nil},
	}.execute(t, nil, settle)
}
