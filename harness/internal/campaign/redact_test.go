package campaign

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func TestAnExportedScenarioHoldsNoCredentialAndReplaysWithThemAll(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("FROM_THE_VAULT", "leak-typed-1")
	for name, text := range map[string]string{
		"Chart.yaml": `{apiVersion: v2, name: chart, version: 1.0.0}`,
		"chart.yml":  `[{install: {name: chart, helm: {chart: ., values: {auth: {rootPassword: leak-helm-1}}}}}]`,
		"db.yaml": `
seatrial: v1
name: db
vars: {password: x, apiKey: leak-default-1, size: 3}
steps:
  - install: {name: op, run: [operator, "--password=${password}", "--key=${apiKey}"], env: {TOKEN: leak-env-1, TLS_SECRET: "${namespace}-tls"}}
  - include: chart.yml
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: bGVhay1kYXRhLTE=}, stringData: {b: "user: me\npassword: leak-file-1\n"}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {url: "postgres://app:leak-url-1@db", size: "n${size}"}}
`,
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	bind := func(path string, vars map[string]string) (scenario.Case, string) {
		files, err := scenario.Load([]string{path})
		require.NoError(t, err)
		cases, err := scenario.Cases(files, vars)
		require.NoError(t, err)
		bound, err := cases[0].Bind(scenario.Setting{Namespace: "seatrial-abcde"})
		require.NoError(t, err)
		text, err := bound.Marshal(".")
		require.NoError(t, err)
		return cases[0], string(text)
	}
	steps := func(text string) string { return text[strings.Index(text, "\nsteps:"):] }
	session := &Session{Settings: Settings{Backend: "sim"}}
	c, original := bind("db.yaml", map[string]string{"password": "leak-typed-1"})

	exported, err := session.Export(c, []byte(original))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("found.yaml", exported, 0o600))
	replay := session.ReplayExported(c, "found.yaml", 1)
	assert.NotRegexp(t, "leak-|bGVhay", string(exported)+replay)

	_, alone := bind("found.yaml", nil)
	assert.Regexp(t, `url: postgres://app:stand-in-\d@db`, alone)
	assert.Contains(t, alone, "a: c3RhbmQtaW4t", "a Secret's data is still base64")

	printed, err := exec.Command("sh", "-c", `seatrial() { printf '%s\n' "$@"; }; `+replay).Output()
	require.NoError(t, err)
	words, vars := strings.Split(string(printed), "\n"), map[string]string{}
	for i, word := range words[1:] {
		switch name, value, _ := strings.Cut(word, "="); words[i] {
		case "--var":
			vars[name] = value
		case "--var-from":
			vars[name], err = credential.Read(value)
			require.NoError(t, err)
		}
	}
	_, replayed := bind("found.yaml", vars)
	assert.Equal(t, steps(original), steps(replayed), "%s\n%s", replay, exported)
}
