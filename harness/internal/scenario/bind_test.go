package scenario

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaults(t *testing.T) {
	enter(t, map[string]string{"s.yaml": head + "images: {a: {binary: ''}, b: {stub: }}\nsteps: [{settle: }, {install: {name: op, run: [op]}}, {delete: Pod/a}]"})
	s := bindFile(t, "s.yaml", nil)
	assert.Equal(t, []time.Duration{90 * time.Second, time.Second}, []time.Duration{s.Timeout, s.Quiet})
	assert.Equal(t, map[string]Image{"a": {Registry: true}, "b": {Stub: &Stub{}}}, s.Images)
	assert.Equal(t, Vars{"namespace": setting.Namespace}, s.Vars)
	assert.Equal(t, "settle", s.Steps[0].Verb())
	assert.Equal(t, abs(t, "."), s.Steps[1].Install.Dir)
	assert.Equal(t, "Pod/a", s.Steps[2].Delete.Object)
}

func abs(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

func TestOverridesKeepTheDeclaredType(t *testing.T) {
	enter(t, map[string]string{"s.yaml": head + settle +
		"vars: {text: '1.1', whole: 1, number: 0.5, flag: false, list: [a], map: {a: 1}, blank: , copy: '${whole}', home: 'a.${namespace}'}"})
	s := bindFile(t, "s.yaml", map[string]string{
		"text": "1.0", "whole": "7", "number": "2.50", "flag": "true", "list": "[b, 2]", "map": `{"b": true}`, "blank": "${text}",
	})
	assert.Equal(t, Vars{
		"text": "1.0", "whole": int64(7), "number": json.Number("2.50"), "flag": true, "list": []any{"b", int64(2)}, "map": Object{"b": true},
		"blank": "${text}", "copy": int64(7), "home": "a." + setting.Namespace, "namespace": setting.Namespace,
	}, s.Vars)
	assert.Equal(t, int64(3), bindFile(t, "s.yaml", map[string]string{"copy": "3"}).Vars["copy"])

	for name, want := range map[string]string{
		"whole": `"1.5" is not a whole number`, "flag": "is not true or false", "list": "is not a list",
		"txet": `no scenario declares the variable "txet"; did you mean "text"?`, "namespace": "no scenario declares",
	} {
		_, err := tryBind("s.yaml", map[string]string{name: "1.5"})
		assert.ErrorContains(t, err, want)
	}
}

func TestMatrix(t *testing.T) {
	enter(t, map[string]string{
		"a.yaml": "seatrial: v1\nname: a\nvars: {x: 1}\nmatrix: {size: [1, 2], class: [late, 1.10]}\n" + settle,
		"b.yaml": "seatrial: v1\nname: b\n" + settle,
	})
	files, err := Load([]string{"."})
	require.NoError(t, err)
	ids := func(overrides map[string]string) (ids []string) {
		cases, err := Cases(files, overrides)
		require.NoError(t, err)
		for _, c := range cases {
			ids = append(ids, c.ID)
		}
		return ids
	}
	assert.Equal(t, []string{"a[class=late,size=1]", "a[class=late,size=2]", "a[class=1.10,size=1]", "a[class=1.10,size=2]", "b"}, ids(nil))
	assert.Equal(t, []string{"a[class=other,size=9]", "b"}, ids(map[string]string{"class": "other", "size": "9", "x": "2"}))

	cases, err := Cases(files, map[string]string{"size": "9", "x": "2"})
	require.NoError(t, err)
	assert.Equal(t, Vars{"class": "late", "size": int64(9), "x": int64(2)}, cases[0].Vars)
	assert.Equal(t, []string{"class=1.10", "size=9", "x=2"}, cases[1].Flags())
	assert.Empty(t, cases[2].Flags())
}

func TestProofsCoverTheOpenAxes(t *testing.T) {
	enter(t, map[string]string{"s.yaml": head + settle + `
vars: {release: "1.1"}
matrix: {class: [late, early]}
catches:
  - {vars: {release: 1.0}, check: expect, object: "Claim/${class}-${namespace}"}
  - {vars: {class: early}, passes: true}
`})
	files, err := Load([]string{"s.yaml"})
	require.NoError(t, err)
	proofs, err := Proofs(files, map[string]string{"release": "2"})
	require.NoError(t, err)
	require.Len(t, proofs, 3)
	assert.Equal(t, Vars{"release": "1.0", "class": "late"}, proofs[0].Vars)
	assert.Equal(t, "Claim/early-${namespace}", proofs[1].Catch.Object)
	assert.Equal(t, Vars{"release": "2", "class": "early"}, proofs[2].Vars)
	assert.True(t, proofs[2].Catch.Passes)
	s, err := proofs[1].Bind(setting)
	require.NoError(t, err)
	assert.Equal(t, "Claim/early-"+setting.Namespace, s.Catches[proofs[1].Entry].Object)
}

func TestACatchesEntryMayUseOtherVariables(t *testing.T) {
	declared := head + settle + "\nvars: {source: '', old: '', release: '2'}\n"
	enter(t, map[string]string{
		"s.yaml":   declared + `catches: [{vars: {release: 1, source: "${old}/v${release}"}, check: expect}]`,
		"bad.yaml": declared + `catches: [{vars: {source: "${namespace}"}, check: expect}]`,
	})
	files, err := Load([]string{"s.yaml"})
	require.NoError(t, err)
	proofs, err := Proofs(files, map[string]string{"old": "/src", "source": "/other"})
	require.NoError(t, err)
	require.Len(t, proofs, 1)
	assert.Equal(t, []string{"old=/src", "release=1", "source=/src/v1"}, proofs[0].Flags())

	_, err = Load([]string{"bad.yaml"})
	require.ErrorContains(t, err, "cannot use ${namespace}")
}

func TestIfAndSkip(t *testing.T) {
	enter(t, map[string]string{"s.yaml": head + `
vars: {dir: "", n: ""}
skip: [{if: "vars.dir == ''", reason: "no folder on ${namespace}"}]
steps:
  - install: {name: op, manifests: ["${dir}"]}
  - {name: twin, if: backend == 'sim' && !offline, apply: sim.yaml}
  - {name: twin, if: backend != 'sim', include: absent.yaml}
  - {if: "vars.n != ''", expect: {objects: Pod, count: "${n}"}}
`})
	skipped := bindFile(t, "s.yaml", nil)
	require.Len(t, skipped.Skip, 1)
	assert.Equal(t, "no folder on "+setting.Namespace, skipped.Skip[0].Reason)

	s := bindFile(t, "s.yaml", map[string]string{"dir": "deploy"})
	assert.Empty(t, s.Skip)
	require.Len(t, s.Steps, 2)
	assert.Equal(t, abs(t, "sim.yaml"), s.Steps[1].Apply.Path)

	_, err := tryBind("s.yaml", map[string]string{"dir": "deploy", "n": "few"})
	assert.ErrorContains(t, err, `count: "few" is not a whole number`)
}

func TestInclude(t *testing.T) {
	enter(t, map[string]string{
		"s.yaml":         head + "vars: {which: list}\nsteps: [{name: setup, include: 'a/${which}.yaml'}, {include: a/b/whole.yaml}]",
		"a/list.yaml":    "- apply: one.yaml\n- include: b/steps.yaml\n",
		"a/b/steps.yaml": "steps: [{exec: [ls, '${which}']}]",
		"a/b/whole.yaml": "seatrial: v1\nname: other\ntimeout: 1s\nsteps: [{apply: ../two.yaml}]",
		"a/loop.yaml":    "- include: ../s.yaml",
		"a/wrong.yaml":   "- settle: {fr: 1s}",
	})
	s := bindFile(t, "s.yaml", nil)
	require.Len(t, s.Steps, 3)
	assert.Equal(t, abs(t, "a/one.yaml"), s.Steps[0].Apply.Path)
	assert.Equal(t, &Exec{Command: []string{"ls", "list"}, Dir: abs(t, "a/b")}, s.Steps[1].Exec)
	assert.Equal(t, "setup", s.Steps[1].Name)
	assert.Equal(t, abs(t, "a/two.yaml"), s.Steps[2].Apply.Path)
	assert.Equal(t, DefaultTimeout, s.Timeout)

	for which, want := range map[string]string{
		"loop":   "a/loop.yaml:1:3: include cycle: s.yaml is already being included",
		"wrong":  `a/wrong.yaml:1:12: unknown key "fr" in settle; did you mean "for"?`,
		"absent": "s.yaml:4:23: a/absent.yaml: no such file or directory",
	} {
		_, err := tryBind("s.yaml", map[string]string{"which": which})
		assert.EqualError(t, err, want)
	}
}

func TestFaultsGetUniqueNames(t *testing.T) {
	enter(t, map[string]string{"s.yaml": head + `steps:
  - fault: {crash: op}
  - fault: {crash: op}
  - fault: {name: crash-2, crash: op}
  - {name: freeze, fault: {pause: op}}
`})
	var names []string
	for _, step := range bindFile(t, "s.yaml", nil).Steps {
		names = append(names, step.Fault.Name)
	}
	assert.Equal(t, []string{"crash", "crash-3", "crash-2", "freeze"}, names)
}

// Whatever text a variable holds, it arrives unchanged and changes nothing else,
// also after the scenario has been written out and read again.
func TestAValueIsOnlyEverAValue(t *testing.T) {
	enter(t, map[string]string{"s.yaml": head + `
vars: {v: "", other: x}
steps:
  - apply: {whole: "${v}", inside: "<${v}>", "key ${v}": 1, literal: "$${v}"}
  - exec: [echo, "${v}", "${HOME}"]
`})
	pieces := []string{
		"${other}", "$${", "${", "}", "$", "\n", "\r\n", "\t", " ", ": ", "- ", "#", `"`, "'", `\`, "{", "[", "&a", "*a", "!", "|",
		"---", "<<", "null", "~", "yes", "true", "1.0", "010", "0x1f", "1e3", "2001-01-01", "é", "測", "\u2028", "\x00",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var value strings.Builder
		for range random.IntN(5) {
			value.WriteString(pieces[random.IntN(len(pieces))])
		}
		v := value.String()
		s := bindFile(t, "s.yaml", map[string]string{"v": v})
		written, err := s.Marshal(".")
		require.NoError(t, err)
		write(t, "again.yaml", string(written))
		for _, s := range []*Scenario{s, bindFile(t, "again.yaml", nil)} {
			require.Len(t, s.Steps, 2)
			require.Equal(t, Object{"whole": v, "inside": "<" + v + ">", "key " + v: int64(1), "literal": "${v}"}, s.Steps[0].Apply.Inline)
			require.Equal(t, []string{"echo", v, "${HOME}"}, s.Steps[1].Exec.Command)
		}
	}
}
