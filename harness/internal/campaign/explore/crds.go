package explore

import (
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
