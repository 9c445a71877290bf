package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	programImage = `SEATRIAL_IMAGE={"entry":["/.seatrial/bin/op"]}`
	stubImage    = `SEATRIAL_IMAGE={"entry":["/agent"],"stub":true}`
)

func process(args []string, env ...string) object {
	p := object{}
	set(p, "args", args)
	set(p, "env", env)
	return p
}

func TestAnyCommandLeadsToTheProgram(t *testing.T) {
	spec := object{"limit": json.RawMessage("18446744073709551615")}
	set(spec, "process", process([]string{"/manager", "--leader-elect"}, programImage))
	content, err := json.Marshal(spec)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "config.json")
	require.NoError(t, os.WriteFile(file, content, 0o600))

	require.NoError(t, editFile(file, editContainer))
	content, err = os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(content), `"args":["/.seatrial/agent","run-as","/.seatrial/bin/op","/manager","--leader-elect"]`)
	assert.Contains(t, string(content), `"limit":18446744073709551615`)
	assert.Contains(t, string(content), `"destination":"/usr/bin"`)
}

func TestExec(t *testing.T) {
	for _, c := range []struct {
		image      string
		args, want []string
	}{
		{programImage, []string{"/manager", "status"}, []string{agentInside, "run-as", "/.seatrial/bin/op", "/manager", "status"}},
		{programImage, []string{"op"}, []string{"/.seatrial/bin/op"}},
		{programImage, []string{"cat", "/data"}, []string{"cat", "/data"}},
		{stubImage, []string{"dbctl", "status"}, []string{"/agent", "stub-exec", "dbctl", "status"}},
		{"OTHER=image", []string{"/manager"}, []string{"/manager"}},
	} {
		p := process(c.args, c.image)
		editExec(p, process(nil, c.image, commandVariable+"=/manager"))
		assert.Equal(t, c.want, field[[]string](p, "args"))
	}
}
