package explore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// lastingCRDs names the CRDs that can stay from one plan to the next: the only
// install writes them, before anything else happens and the same in every run.
func (l *reference) lastingCRDs() []string {
	first := slices.IndexFunc(l.steps, func(s scenario.Step) bool { return acts(s) && s.Exec == nil })
	if first < 0 || l.steps[first].Install == nil || l.steps[first].Install.OLM != nil ||
		slices.ContainsFunc(l.steps[first+1:], func(s scenario.Step) bool { return s.Install != nil || s.Upgrade != nil || s.Uninstall != "" }) {
		return nil
	}
	var names []string
	t := l.traces[0]
	for _, o := range t.world.Live().Sorted() {
		if o.Is("CustomResourceDefinition") && len(t.world.Installers(o.Ref)) > 0 && !o.Author.Known() && o.State.Int("metadata", "generation") == 1 &&
			o.State.String("spec", "conversion", "strategy") != "Webhook" && !strings.Contains(fmt.Sprint(o.State["metadata"]), t.world.Header.Namespace) {
			names = append(names, o.Name)
		}
	}
	return names
}

func (l *reference) crdSize() (size int) {
	for o := range l.traces[0].world.Live() {
		if o.Is("CustomResourceDefinition") {
			text, _ := json.Marshal(o.State) // it was read from JSON
			size += len(text)
		}
	}
	return size
}

// smallCRDs is a size up to which CRDs add little to the memory of an API server. At twice that, they double it.
const smallCRDs = 100 << 10

// capacity is how many runs may be open at once. The larger the CRDs, the fewer may wait.
func (e *explorer) capacity() int {
	size := smallCRDs
	for _, t := range e.trials {
		size = max(size, t.crdSize)
	}
	return e.session.Parallel + (e.session.Capacity-e.session.Parallel)*smallCRDs/size
}
