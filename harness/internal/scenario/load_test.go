package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

const (
	head   = "seatrial: v1\nname: s\n"
	settle = "steps: [{settle: {}}]\n"
)

var setting = Setting{Namespace: "run-x7k2p", Backend: "sim"}

// enter writes files into a new working directory.
func enter(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		write(t, name, text)
	}
}

func write(t *testing.T, name, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
}

func tryBind(path string, overrides map[string]string) (*Scenario, error) {
	files, err := Load([]string{path})
	if err != nil {
		return nil, err
	}
	cases, err := Cases(files, overrides)
	if err != nil {
		return nil, err
	}
	return cases[0].Bind(setting)
}

func bindFile(t *testing.T, path string, overrides map[string]string) *Scenario {
	t.Helper()
	s, err := tryBind(path, overrides)
	require.NoError(t, err)
	return s
}

func TestEachMistakeIsOneLineWithItsPlaceAndFix(t *testing.T) {
	step := func(text string) string { return "steps:\n  - " + text + "\n" }
	for _, c := range []struct{ text, want string }{
		{step("expect: {objects: Pod, withn: 5s}"), `4:28: unknown key "withn" in expect; did you mean "within"?`},
		{step("expct: {objects: Pod}"), `4:5: unknown key "expct" in a step; did you mean "expect"?`},
		{step("expect: {objects: Pod, name: x}"), `4:28: unknown key "name" in expect; if it is the step's, put it beside the verb`},
		{step("{apply: a.yaml, heal: x}"), `4:5: a step has both apply and heal`},
		{step("name: idle"), `4:5: a step needs one of: install,`},
		{step("settle"), `4:5: a step is a map; write settle: {...}`},
		{step("apply:"), `4:11: apply is empty`},
		{step("expect: {count: 1}"), `4:13: expect needs one of: object, objects`},
		{step("expect: {object: Pod}"), `4:22: object: "Pod" is not Kind/name`},
		{step("expect: {objects: Pod, count: many}"), `4:35: count: "many" is not a whole number`},
		{step("expect: {objects: Pod, count: -1}"), `4:35: count: it cannot be negative`},
		{step("expect: {objects: Pod, match: }"), `match is empty`},
		{step("expect: {objects: Pod, cel: 'self.x >'}"), `4:33: cel: Syntax error`},
		{step("expect: {objects: Pod, cel: 'size(item) > 0'}"), `undeclared reference to 'item'`},
		{step("expect: {objects: Pod, cel: 'size(items)'}"), `gives int, not true or false`},
		{step("expect: {objects: Pod, absent: true, match: {a: 1}}"), `4:42: match cannot go with absent`},
		{step("expect: {objects: Pod, labels: {app: 'a,b=c'}}"), `is not a valid label`},
		{step("expect: {log: '('}"), `4:19: log: error parsing regexp`},
		{step("expect: {objects: Pod, count: ${n}}"), `4:35: inside {...} or [...], a value with a variable needs quotes`},
		{step("exec: kubectl get pods"), `4:11: command must be a list of arguments, as there is no shell; write [kubectl, get, pods]`},
		{step("install: {name: op}"), `install needs one of: manifests, helm, olm, run`},
		{step("install: {run: [op]}"), `install needs the key "name"`},
		{step("fault: {watch: {action: lagg}}"), `4:29: action: unknown value "lagg"; did you mean "lag"?`},
		{step("fault: {api: {verb: get}}"), `api needs at least one of: status, delay, loseReply`},
		{step("fault: {api: {status: 200}}"), `200 is not from 400 to 599`},
		{step("{if: vars.clsas == 'a', settle: {}}") + "vars: {class: a}", `4:10: if: unknown variable "clsas"; did you mean "class"?`},
		{step("if: !offline\n    settle: {}"), `4:9: unknown YAML tag !offline`},
		{step("{if: 'false', settle: {four: 1s}}"), `unknown key "four" in settle`},
		{step("apply: ${sise}") + "vars: {size: a}", `4:12: unknown variable "sise"; did you mean "size"?`},
		{step("{name: a, settle: {}}\n  - {name: a, settle: {}}"), `5:6: the step name "a" is already taken by s.yaml:4:6`},
		{step("settle: {}\n\t- settle: {}"), `5:1: a tab indents this line`},
		{step("settle: {}\n  - settle: {}\n  - name: x\n   settle: {}\n  - settle: {}"), `7:4: invalid YAML`},
		{"timeout: 30\n" + settle, `3:10: timeout: 30 has no unit; write a duration such as 30s`},
		{"timeout: 0s\n" + settle, `3:10: timeout: 0s is not a duration above zero`},
		{"name: t\n" + settle, `3:1: duplicate key "name"; it is already set on line 2`},
		{"description: caf\xe9\n" + settle, `3:17: this is not UTF-8 text`},
		{"timeout:\u00a01s\n" + settle, `3:9: this is a no-break space`},
		{settle + "```\n", `4:1: this line is a Markdown code fence`},
		{"steps: []", `3:8: steps is empty`},
		{"", `1:1: a scenario needs the key "steps"`},
		{"checks: {quiesces: off}\n" + settle, `unknown value "off"; expected one of: fail, ignore, warn`},
		{"vars: {namespace: a}\n" + settle, `3:8: each run sets ${namespace} itself`},
		{"vars: {a: '${b}', b: '${a}'}\n" + settle, `the variable "a" needs its own value`},
		{"matrix: {a: []}\n" + settle, `3:10: the axis "a" needs a list of at least one value`},
		{"matrix: {a: [1, '1']}\n" + settle, `the axis "a" lists "1" twice`},
		{"catches: [{step: x}]\n" + settle, `3:11: a catches entry needs a check, or passes: true`},
		{"catches: [{vars: {x: 1}, passes: true}]\n" + settle, `3:19: unknown variable "x"`},
		{settle + "---\nkind: Pod\n", `5:1: this document has no key "seatrial"`},
	} {
		t.Run(c.want, func(t *testing.T) {
			enter(t, map[string]string{"s.yaml": head + c.text})
			_, err := tryBind("s.yaml", nil)
			require.ErrorContains(t, err, c.want)
			assert.Regexp(t, `^s\.yaml:\d+:\d+: [^\n]*$`, err.Error())
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = head + "description: |\n  naïve 測試\n  two lines\nsteps:\n  - expect: {objects: Pod, count: 1}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	files := map[string]string{
		"clean/s.yaml":        clean,
		"crlf/s.yaml":         strings.ReplaceAll(clean, "\n", "\r\n"),
		"bom/s.yml":           "\ufeff" + clean,
		"utf-16/S.YAML":       utf16,
		"with space/s s.yaml": "# a comment\n---\n---\n" + clean + "---\n# nothing\n",
		"anchors/s.yaml":      "x-pods: &pods {objects: Pod, count: 5}\n" + strings.Replace(clean, "objects: Pod", "<<: *pods", 1),
		"json/s.json":         "{\n\t\"seatrial\": \"v1\", \"name\": \"s\", \"description\": \"naïve 測試\\ntwo lines\\n\",\n\t\"steps\": [{\"expect\": {\"objects\": \"Pod\", \"count\": 1}}]}",
	}
	enter(t, files)
	want, err := bindFile(t, "clean", nil).Marshal(".")
	require.NoError(t, err)
	for name := range files {
		got, err := bindFile(t, filepath.Dir(name), nil).Marshal(".")
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), name)
	}
}

func TestSearchFindsScenariosAndNothingElse(t *testing.T) {
	named := func(name string) string { return "seatrial: v1\nname: " + name + "\n" + settle }
	enter(t, map[string]string{
		"a.yaml":                       named("a"),
		"deep/er/two.yml":              named("b") + "---\n" + named("c"),
		"chart/templates/deploy.yaml":  "{{- if .Values.on }}\nmetadata:\n  labels:\n    seatrial: {{ .Values.x }}\n{{- end }}\n",
		"fragment.yaml":                settle,
		"baseline.json":                `{"version": 1, "seatrial": "v0.1.0", "runs": []}`,
		"cut-short.json":               "{\n  \"version\": 1,\n  \"seatrial\": \"v0.1.0\",\n",
		".git/x.yaml":                  named("a"),
		"out/report.json":              `{"version": 1, "seatrial": "v0.1.0", "runs": []}`,
		"out/junit.xml":                "",
		"out/found/x-0a1b2c3d.yaml":    named("a"),
		"out/mine.yaml":                named("d"),
		"killed/runs/a/history.jsonl":  "",
		"killed/runs/a/objects.yaml":   named("a"),
		"out/runs/mine.yaml":           named("e"),
		"manifests/config-map.yaml":    "kind: ConfigMap\ndata:\n  seatrial: v1\n",
		"manifests/duplicate-key.yaml": "steps: 1\nsteps: 2\n",
	})
	require.NoError(t, os.Symlink("..", "deep/loop"))
	files, err := Load([]string{".", "a.yaml"})
	require.NoError(t, err)
	var names []string
	for _, file := range files {
		names = append(names, fmt.Sprint(file.Name, file.Shared))
	}
	assert.Equal(t, []string{"afalse", "btrue", "ctrue", "dfalse", "efalse"}, names)

	found, err := Load([]string{"out/found"})
	require.NoError(t, err)
	assert.Len(t, found, 1)
	_, err = Load([]string{"chart"})
	require.ErrorContains(t, err, "no scenario found in chart")
	_, err = Load([]string{"fragment.yaml"})
	require.ErrorContains(t, err, "this is not a scenario")
}

func TestSearchPassesOverNoBrokenScenario(t *testing.T) {
	enter(t, map[string]string{
		"good.yaml":     head + settle,
		"same.yaml":     head + settle,
		"syntax.yaml":   "\ufeff" + head + "steps: [\n",
		"version.yaml":  "seatrial: v2\nname: v\n",
		"misspelt.yaml": "seatrail: v1\nname: m\n" + settle,
		"large.yaml":    head + strings.Repeat("#", MaxFileSize),
	})
	_, err := Load([]string{".", "absent.yaml"})
	for _, want := range []string{
		`same.yaml:2:1: the name "s" is already taken by good.yaml:2:1`,
		`syntax.yaml:3:1: invalid YAML`,
		`version.yaml:1:11: unknown format version "v2"`,
		`misspelt.yaml:1:1: unknown key "seatrail" in a scenario; did you mean "seatrial"?`,
		`large.yaml is larger than the file size limit of 8 MiB`,
		`absent.yaml: no such file or directory`,
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestLimits(t *testing.T) {
	levels := func(n int, format string) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i+1, i)
		}
		return text
	}
	files := map[string]string{
		"alias.yaml":     head + settle + "x-0: &a0 [x]\n" + levels(30, "x-%d: &a%[1]d [*a%d, *a%[2]d]\n"),
		"nesting.yaml":   head + settle + "x-deep: " + strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"deeper.yaml":    head + settle + "x-deep: " + strings.Repeat("[", 100_000),
		"matrix.yaml":    head + settle + "matrix:\n" + levels(70, "  a%d: [x, %d]\n"),
		"variables.yaml": head + settle + "vars:\n  v0: ab\n" + levels(60, "  v%d: '${v%d}${v%[2]d}'\n"),
		"lists.yaml":     head + settle + "vars:\n  v0: [a]\n" + levels(60, "  v%d: ['${v%d}', '${v%[2]d}']\n"),
		"cel.yaml":       head + "steps: [{settle: {}, if: '" + strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 9) + "true" + strings.Repeat(")", 9) + "'}]",
		"chain.yaml":     head + "steps: [{include: chain/20.yaml}]",
		"fan.yaml":       head + "steps: [{include: fan/14.yaml}]",
		"steps.yaml":     head + "steps:\n" + strings.Repeat("- settle: {}\n", MaxSteps+1),
		"entries.yaml":   head + settle + "x-dense: [" + strings.Repeat("0,", MaxValues) + "]",
		"chain/0.yaml":   settle,
		"fan/0.yaml":     settle,
	}
	for i := range 20 {
		files[fmt.Sprintf("chain/%d.yaml", i+1)] = fmt.Sprintf("- include: %d.yaml\n", i)
		files[fmt.Sprintf("fan/%d.yaml", i+1)] = strings.Repeat(fmt.Sprintf("- include: %d.yaml\n", i), 9)
	}
	enter(t, files)
	for name, want := range map[string]string{
		"alias": "alias limit of 200000", "nesting": "nesting limit of 200", "deeper": "nesting limit of 200",
		"matrix": "matrix limit of 1024", "variables": "variable limit of 16 MiB", "lists": "variable limit of 16 MiB",
		"cel": "CEL cost limit", "chain": "include limit of 16 levels", "fan": "include limit of 1000", "steps": "step limit of 20000",
		"entries": "value limit of 250000",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Load([]string{name + ".yaml"})
			require.ErrorContains(t, err, want)
		})
	}
}

// FuzzRead wants no panic, a place on every error, and that what binds can be written and read again.
func FuzzRead(f *testing.F) {
	sample, err := os.ReadFile(frozen)
	require.NoError(f, err)
	f.Add(strings.Replace(string(sample), "  - include: shared/leave.yaml\n", "", 1))
	f.Add(head + "x-a: &a {<<: *a}\nsteps: [{exec: ['$${', '${']}, null, 3]\ncatches: [null, 3]\nskip: [null]")
	f.Add(head + "vars: {a: [1]}\ncluster: {nodes: '${a}', storageClasses: [null, null]}\nsteps: [{fault: }, {include: ''}]")
	path := filepath.Join(f.TempDir(), "s.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") && strings.Contains(text, "/") {
			return // it could name any file of the machine
		}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		files, err := Load([]string{path})
		if err != nil {
			var errs yamltree.Errors
			require.ErrorAs(t, err, &errs)
			for _, e := range errs {
				require.Positive(t, e.Pos.Line, e.Error())
			}
		}
		_, _ = Proofs(files, nil)
		cases, _ := Cases(files, nil)
		if len(cases) == 0 {
			return
		}
		if s, unbound := cases[0].Bind(setting); err == nil && unbound == nil && len(s.Steps) > 0 {
			written, err := s.Marshal(filepath.Dir(path))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, written, 0o644))
			assert.Len(t, bindFile(t, path, nil).Steps, len(s.Steps))
		}
	})
}
