package scenario

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/scenario/expression"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// The names that each kind of expression can use.
var (
	GuardNames     = []string{"vars", "backend", "offline"}
	ConditionNames = []string{"self", "items", "vars"}
	ReadinessNames = []string{"self", "vars"}
	answerNames    = []string{"pods", "self", "request"}
)

// textRules check text by the tag "is" of its field. Empty text is not checked.
var textRules = map[string]func(d *decoder, text string) error{
	"guard":     func(d *decoder, text string) error { return d.test(text, GuardNames) },
	"condition": func(d *decoder, text string) error { return d.test(text, ConditionNames) },
	"readiness": func(d *decoder, text string) error { return d.test(text, ReadinessNames) },
	"lifetime": func(_ *decoder, text string) error {
		if lifetime, err := time.ParseDuration(text); text != Forever && (err != nil || lifetime < 0) {
			return fmt.Errorf("%q is neither %s nor a duration, such as 5s", text, Forever)
		}
		return nil
	},
	"answer": func(_ *decoder, text string) error {
		_, err := expression.Compile(text, answerNames...)
		return err
	},
	"regexp": func(_ *decoder, text string) error {
		_, err := regexp.Compile(text)
		return err
	},
	"glob": func(_ *decoder, text string) error {
		_, err := path.Match(text, "")
		return err
	},
	"object": func(_ *decoder, text string) error {
		if kind, name, _ := strings.Cut(text, "/"); kind == "" || name == "" || strings.Contains(name, "/") {
			return fmt.Errorf("%q is not Kind/name; for every object of a kind, write objects", text)
		}
		return nil
	},
	"kind": func(_ *decoder, text string) error {
		if strings.Contains(text, "/") {
			return fmt.Errorf("%q is not a kind; for one object write object, and for a group write Kind.group", text)
		}
		return nil
	},
}

func (d *decoder) scalar(n *yamltree.Node, v reflect.Value, f field) {
	var err error
	switch {
	case n.Kind == yamltree.Null && f.key == "description":
	case n.Kind == yamltree.Null:
		d.errs.Addf(n.Pos, "%s has no value", f.key)
	case n.Kind != yamltree.Scalar:
		d.errs.Addf(n.Pos, "%s must be a single value, not %s", f.key, n.Describe())
	case v.Type() == durationType:
		err = setDuration(v, n, f)
	case v.Kind() == reflect.Int:
		err = setInt(v, n, f)
	case v.Kind() == reflect.Bool:
		err = setBool(v, n)
	default:
		err = d.setText(v, n.Text, f)
	}
	if err != nil {
		d.errs.Addf(n.Pos, "%s: %w", f.key, err)
	}
}

func setDuration(v reflect.Value, n *yamltree.Node, f field) error {
	duration, err := time.ParseDuration(n.Text)
	if err != nil {
		if _, err := time.ParseDuration(n.Text + "s"); err == nil {
			return fmt.Errorf("%s has no unit; write a duration such as %[1]ss", n.Text)
		}
		return fmt.Errorf("%s is not a duration, such as 500ms, 30s or 1m30s", n.Describe())
	}
	if duration < 0 || duration == 0 && f.tag.Get("is") == "positive" {
		return fmt.Errorf("%s is not a duration above zero", n.Text)
	}
	v.SetInt(int64(duration))
	return nil
}

func setInt(v reflect.Value, n *yamltree.Node, f field) error {
	number, err := strconv.Atoi(yamltree.Text(n.Value(yamltree.Core)))
	if err != nil {
		return fmt.Errorf("%s is not a whole number", n.Describe())
	}
	if low, high := f.bounds(); number < low || number > high {
		if high == math.MaxInt {
			return errors.New("it cannot be negative")
		}
		return fmt.Errorf("%d is not from %d to %d", number, low, high)
	}
	v.SetInt(int64(number))
	return nil
}

func (f field) bounds() (low, high int) {
	if _, err := fmt.Sscanf(f.tag.Get("range"), "%d,%d", &low, &high); err != nil {
		return 0, math.MaxInt
	}
	return low, high
}

func setBool(v reflect.Value, n *yamltree.Node) error {
	b, ok := n.Value(yamltree.Kubectl).(bool)
	if !ok && n.Text != "true" && n.Text != "false" {
		return fmt.Errorf("%s is not true or false", n.Describe())
	}
	v.SetBool(b || n.Text == "true")
	return nil
}

func (d *decoder) setText(v reflect.Value, text string, f field) error {
	if text == "" {
		return nil
	}
	if words := f.enum(); words != nil {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
		if i < 0 {
			return fmt.Errorf("unknown value %q%s", text, suggest.Fix(text, words))
		}
		text = words[i]
	}
	if rule := textRules[f.tag.Get("is")]; rule != nil {
		if err := rule(d, text); err != nil {
			return err
		}
	}
	if f.tag.Get("is") == "path" {
		text = d.path(text)
	}
	v.SetString(text)
	return nil
}

func (d *decoder) path(text string) string {
	if text == "" || filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(d.dir, text)
}

// test checks a true-or-false expression, and the variables that it reads.
func (d *decoder) test(source string, names []string) error {
	program, err := expression.CompileBool(source, names...)
	if err != nil {
		return err
	}
	for _, fields := range program.Fields("vars") {
		if _, ok := d.vars[fields[0]]; !ok {
			return fmt.Errorf("unknown variable %q%s", fields[0], suggest.Fix(fields[0], slices.Collect(maps.Keys(d.vars))))
		}
	}
	return nil
}
