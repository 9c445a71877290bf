package explain

import (
	"regexp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

func (e *Explainer) tellService(s *Story, service *graph.Object) {
	if service.Flaw == nil {
		e.tellBackends(s, service)
		return
	}
	s.say("%s %s, since %s", service.Ref, service.Flaw.Text, graph.Clock(service.Flaw.Since))
	e.tellEvent(s, service)
	s.blame(blocker, graph.NoAddress, service.Ref)
}

func selectorOf(service *graph.Object) labels.Set {
	selector := labels.Set{}
	for key := range service.State.Map("spec", "selector") {
		selector[key] = service.State.String("spec", "selector", key)
	}
	return selector
}

func selects(service, o *graph.Object) bool {
	if !o.Is("Pod") || o.Namespace != service.Namespace {
		return false
	}
	selector := selectorOf(service)
	return len(selector) > 0 && selector.AsSelectorPreValidated().Matches(labels.Set(o.Labels))
}

// tellBackends says why a Service leads to no ready pod, if it does not.
func (e *Explainer) tellBackends(s *Story, service *graph.Object) {
	selector := selectorOf(service)
	if len(selector) == 0 {
		return
	}
	selected := graph.Set{}
	for o := range e.world.Live() {
		if selects(service, o) {
			if o.Flaw == nil {
				return
			}
			selected[o] = struct{}{}
		}
	}
	if len(selected) == 0 {
		s.say("%s selects %s, and no pod has those labels", service.Ref, selector)
		return
	}
	pod := selected.Sorted()[0]
	s.say("no pod behind %s is ready: %s %s", service.Ref, pod.Ref, pod.Flaw.Text)
	s.relate(pod.Ref)
}

var failedWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// tellWebhook follows a message about a webhook that did not answer to its Service.
func (e *Explainer) tellWebhook(s *Story, message string) {
	match := failedWebhook.FindStringSubmatch(message)
	if match == nil {
		return
	}
	culprit := history.Ref{Kind: "Webhook", Name: match[1]}
	configurations := graph.Set{}
	for o := range e.world.Live() {
		if o.Is("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") {
			configurations[o] = struct{}{}
		}
	}
	for _, configuration := range configurations.Sorted() {
		for _, webhook := range configuration.State.List("webhooks") {
			target := webhook.Map("clientConfig", "service")
			if webhook.String("name") != match[1] || target == nil {
				continue
			}
			ref := history.Ref{Kind: "Service", Namespace: target.String("namespace"), Name: target.String("name")}
			s.say("webhook %s, of %s, is served by %s", match[1], configuration.Ref, ref)
			s.relate(ref)
			culprit = configuration.Ref
			if service := e.world.Get(ref); service != nil {
				e.tellBackends(s, service)
			} else {
				e.tellAbsence(s, ref)
			}
		}
	}
	s.blame(blocker, WebhookFailed, culprit)
}
