package chaos

import (
	"reflect"
	"slices"
	"strings"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"

	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

type enum struct {
	words    string
	optional bool
}

// enums are only markers in chaos-mesh/api, so its own validation passes any word.
var enums = map[reflect.Type]enum{
	reflect.TypeFor[v1alpha1.SelectorMode]():                  {words: "one all fixed fixed-percent random-max-percent"},
	reflect.TypeFor[v1alpha1.PodChaosAction]():                {words: "pod-kill pod-failure container-kill"},
	reflect.TypeFor[v1alpha1.NetworkChaosAction]():            {words: "netem delay loss duplicate corrupt partition bandwidth"},
	reflect.TypeFor[v1alpha1.Direction]():                     {words: "to from both", optional: true},
	reflect.TypeFor[v1alpha1.NetworkChaosPartitionBehavior](): {words: "drop reject", optional: true},
	reflect.TypeFor[v1alpha1.DNSChaosAction]():                {words: "error random"},
	reflect.TypeFor[v1alpha1.PodHttpChaosTarget]():            {words: "Request Response"},
	reflect.TypeFor[v1alpha1.IOChaosType]():                   {words: "latency fault attrOverride mistake"},
	reflect.TypeFor[v1alpha1.FillingType]():                   {words: "zero random", optional: true},
	reflect.TypeFor[v1alpha1.JVMChaosAction]():                {words: "latency return exception stress gc ruleData mysql"},
	reflect.TypeFor[v1alpha1.BlockChaosAction]():              {words: "delay"},
	reflect.TypeFor[v1alpha1.AWSChaosAction]():                {words: "ec2-stop ec2-restart detach-volume"},
	reflect.TypeFor[v1alpha1.AzureChaosAction]():              {words: "vm-stop vm-restart disk-detach"},
	reflect.TypeFor[v1alpha1.GCPChaosAction]():                {words: "node-stop node-reset disk-loss"},
}

// checkEnums walks the spec of an experiment of a known kind beside its Go type.
func checkEnums(document manifest.Document) yamltree.Errors {
	var errs yamltree.Errors
	var walk func(value any, t reflect.Type, path []string)
	walk = func(value any, t reflect.Type, path []string) {
		object, _ := value.(map[string]any)
		for key, field := range gotype.Fields(t) {
			path := append(slices.Clip(path), key)
			allowed, isEnum := enums[field]
			words := strings.Fields(allowed.words)
			switch word, _ := object[key].(string); {
			case field.Kind() == reflect.Struct && object[key] != nil:
				walk(object[key], field, path)
			case !isEnum || slices.Contains(words, word) || word == "" && allowed.optional:
			case word == "":
				errs.Addf(document.At(path...), "%s needs %s%s", document.Object.GetKind(), strings.Join(path, "."), suggest.Fix("", words))
			default:
				errs.Addf(document.At(path...), "unknown %s %q in %s%s", key, word, document.Object.GetKind(), suggest.Fix(word, words))
			}
		}
	}
	experiment := v1alpha1.AllKinds()[document.Object.GetKind()].SpawnObject()
	walk(document.Object.Object["spec"], gotype.Fields(reflect.TypeOf(experiment).Elem())["spec"], []string{"spec"})
	return errs
}
