package matcher

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// matches reports whether want is a subset of got. A nil got is an omitted
// field. Each pair of values is compared at most once, so the work is bounded
// by the product of the two sizes, and by a matching for each pair of lists.
func matches(want, got any, schema *Schema) bool {
	switch want := want.(type) {
	case nil:
		return isZero(got)
	case map[string]any:
		object, ok := got.(map[string]any)
		if !ok && got != nil {
			return false
		}
		for key, value := range want {
			if !matches(value, object[key], schema.field(key)) || misspelt(key, value, object, schema) {
				return false
			}
		}
		return true
	case []any:
		list, ok := got.([]any)
		if !ok && got != nil || len(want) > len(list) {
			return false
		}
		if len(want) == 0 {
			return len(list) == 0
		}
		return !slices.Contains(pairUp(want, list, schema.item()), unpaired)
	default:
		return equal(want, got, schema)
	}
}

// misspelt keeps a zero value from matching a field that is omitted only because
// there is none of that name. A null may be there to say just that.
func misspelt(key string, want any, got map[string]any, schema *Schema) bool {
	return want != nil && got[key] == nil && schema.isClosed() && schema.field(key) == nil && suggest.Closest(key, schema.keys()) != ""
}

func equal(want, got any, schema *Schema) bool {
	if schema.isQuantity() {
		if a, ok := quantity(want); ok {
			b, ok := quantity(got)
			return ok && a.Cmp(b) == 0
		}
	}
	switch got.(type) {
	case nil:
		return isZero(want)
	case map[string]any, []any:
		return false
	}
	return number(want) == number(got)
}

// number makes 3.0 and 3 the same value, and leaves all else as it is.
func number(value any) any {
	switch v := value.(type) {
	case int:
		return int64(v)
	case float64:
		if float64(int64(v)) == v {
			return int64(v)
		}
	}
	return value
}

func isZero(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return slices.Contains([]any{nil, "", false, int64(0)}, number(value))
}

// hugeExponent would make comparing take for ever, as in 1e999999999.
var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{4}`)

func quantity(value any) (resource.Quantity, bool) {
	if value == nil {
		return resource.Quantity{}, true
	}
	text := yamltree.Text(value)
	if hugeExponent.MatchString(text) {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}

const unpaired = -1

// pairUp gives as many items of want as can be an item of got of their own, and
// returns its index for each. Taking the first fit would not do: a loose item
// may take the only one that a strict item fits. This is Kuhn's algorithm.
func pairUp(want, got []any, schema *Schema) []int {
	fits := make([][]int, len(want))
	for i := range want {
		for j := range got {
			if matches(want[i], got[j], schema) {
				fits[i] = append(fits[i], j)
			}
		}
	}
	partner, owner := slices.Repeat([]int{unpaired}, len(want)), slices.Repeat([]int{unpaired}, len(got))
	tried := make([]bool, len(got))
	var place func(i int) bool
	place = func(i int) bool {
		at := slices.IndexFunc(fits[i], func(j int) bool { return owner[j] == unpaired })
		if at < 0 {
			at = slices.IndexFunc(fits[i], func(j int) bool {
				fresh := !tried[j]
				tried[j] = true
				return fresh && place(owner[j])
			})
		}
		if at >= 0 {
			partner[i], owner[fits[i][at]] = fits[i][at], i
		}
		return at >= 0
	}
	for i := range want {
		// What was tried in vain stays so until the pairing changes.
		if place(i) {
			clear(tried)
		}
	}
	return partner
}
