package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// batchSize is how many changes one plan makes.
const batchSize = 8

// form is a way through the specs of a resource.
type form struct {
	// title has a place for the changes.
	title string
	odds  int
	// natures are those of the changes that it is for.
	natures []mutate.Nature
	// endsChanged means that it is compared with a resource that is created with the
	// changes. The others end with the spec as written, and need no runs of their own.
	endsChanged, needsOther bool
	excuse                  excuse
	steps                   func(r *resource, steps []scenario.Step, changes []mutate.Change) []scenario.Step
}

var forms = []form{
	{
		title: "created with %s, then updated to its own spec", odds: oddsUpdate, natures: []mutate.Nature{mutate.Plain, mutate.Doubtful},
		excuse: firstOf(neverWorked, refusedByStatus),
		steps: func(r *resource, steps []scenario.Step, changes []mutate.Change) []scenario.Step {
			return r.createdAs(steps, disturbing(r.apply(steps, changes...)), r.lenient(), r.apply(steps))
		},
	},
	{
		title: "updated to %s", odds: oddsUpdate - 3, natures: []mutate.Nature{mutate.Plain, mutate.OneWay, mutate.Doubtful},
		endsChanged: true, excuse: refusedByStatus,
		steps: func(r *resource, steps []scenario.Step, changes []mutate.Change) []scenario.Step {
			return r.createdAs(steps, disturbing(r.apply(steps)), r.lenient(), r.apply(steps, changes...))
		},
	},
	{
		title: "updated from other values to %s", odds: oddsUpdate - 4, natures: []mutate.Nature{mutate.Plain, mutate.Doubtful},
		endsChanged: true, needsOther: true, excuse: firstOf(neverWorked, refusedByStatus),
		steps: func(r *resource, steps []scenario.Step, changes []mutate.Change) []scenario.Step {
			others := slices.Clone(changes)
			for i, c := range changes {
				if c.Other != nil {
					others[i] = c.To(c.Other)
				}
			}
			return r.createdAs(steps, disturbing(r.apply(steps, others...)), r.lenient(), r.apply(steps, changes...))
		},
	},
	{
		title: "updated to %s, and back", odds: oddsUpdate - 5, natures: []mutate.Nature{mutate.Plain, mutate.Doubtful, mutate.Unworkable},
		excuse: refusedGoingBack,
		steps: func(r *resource, steps []scenario.Step, changes []mutate.Change) []scenario.Step {
			return r.created(steps, disturbing(r.apply(steps, changes...)), r.lenient(), disturbing(r.apply(steps)))
		},
	},
}

// planSpec plans each change to a resource in each form that suits it.
func planSpec(r *resource) []plan {
	var plans []plan
	for i, batch := range batches(r.changes) {
		for _, f := range forms {
			if !slices.Contains(f.natures, batch.changes[0].Nature) {
				continue
			}
			p, ok := f.plan(r, batch.changes)
			if !ok {
				continue
			}
			switch batch.changes[0].Nature {
			case mutate.Doubtful:
				p.odds -= 3
			case mutate.Unworkable:
				p.odds++ // this is its only form
			}
			if p.odds -= i / 24; batch.repeats {
				p.odds -= 4
			}
			plans = append(plans, p)
		}
	}
	return slices.Concat(planZeros(r), planReach(r), plans)
}

// batch is changes that one plan makes.
type batch struct {
	changes []mutate.Change
	// repeats means that earlier batches have changed each of its fields.
	repeats bool
}

// batches puts plain changes together, each in the first batch that has room and nothing in its way.
func batches(changes []mutate.Change) []batch {
	var all []batch
	changed := map[string]bool{}
	for _, c := range changes {
		// An enum's next value is much like the last, but zero, a removal or a value that cannot work is not.
		repeats := c.Nature == mutate.Plain && c.Value != nil && changed[c.Field()]
		changed[c.Field()] = changed[c.Field()] || c.Nature == mutate.Plain && c.Value != nil
		i := slices.IndexFunc(all, func(b batch) bool {
			return c.Nature == mutate.Plain && b.changes[0].Nature == mutate.Plain && b.repeats == repeats &&
				len(b.changes) < batchSize && !slices.ContainsFunc(b.changes, c.Overlaps)
		})
		if i < 0 {
			i, all = len(all), append(all, batch{repeats: repeats})
		}
		all[i].changes = append(all[i].changes, c)
	}
	return all
}

func (f form) plan(r *resource, changes []mutate.Change) (plan, bool) {
	if f.needsOther && !slices.ContainsFunc(changes, func(c mutate.Change) bool { return c.Other != nil }) {
		return plan{}, false
	}
	var names []string
	p := plan{odds: f.odds, reference: r.title, excuse: firstOf(f.excuse, refusedByKubernetes, alreadyDone), checks: map[string]scenario.CheckConfig{cleansUp: {Level: "ignore"}}}
	for _, c := range changes {
		names, p.covers = append(names, c.String()), append(p.covers, r.object.Kind+" "+c.Field())
	}
	if f.endsChanged {
		p.reference = r.object.String() + " with " + strings.Join(names, ", ")
	}
	if len(names) > 2 {
		names = []string{names[0], fmt.Sprintf("%d more changes", len(names)-1)}
	}
	p.title = fmt.Sprintf(f.title, strings.Join(names, " and "))
	p.apply = func(steps []scenario.Step, _ string) []scenario.Step { return f.steps(r, steps, changes) }
	p.changes, p.narrowed = changes, func(fewer []mutate.Change) (plan, bool) {
		part, ok := f.plan(r, fewer)
		return r.own(Spec, part), ok
	}
	return p, true
}
