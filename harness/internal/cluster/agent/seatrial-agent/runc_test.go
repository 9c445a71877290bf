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
	commandImage = `SEATRIAL_IMAGE={"entry":["/usr/bin/java","Main"],"command":true,"files":["/opt/op"]}`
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

	require.NoError(t, editFile(file, func(spec object) error { return editContainer(spec, filepath.Dir(file)) }))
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
		{commandImage, []string{"/manager", "status"}, []string{"/usr/bin/java", "Main", "status"}},
		{commandImage, []string{"java", "-version"}, []string{"/usr/bin/java", "-version"}},
		{commandImage, []string{"/opt/op/manager"}, []string{"/opt/op/manager"}},
		{stubImage, []string{"dbctl", "status"}, []string{"/agent", "stub-exec", "dbctl", "status"}},
		{"OTHER=image", []string{"/manager"}, []string{"/manager"}},
	} {
		p := process(c.args, c.image)
		editExec(p, process(nil, c.image, commandVariable+"=/manager"))
		assert.Equal(t, c.want, field[[]string](p, "args"))
	}
}

func TestBorrowedFoldersLieUnderTheContainersOwn(t *testing.T) {
	source, rootfs := t.TempDir(), t.TempDir()
	for _, file := range []string{source + "/bin/sh", source + "/bin/probe", source + "/lib/libc", source + "/share/db/default", source + "/share/zones", rootfs + "/usr/bin/probe"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, nil, 0o644))
	}
	require.NoError(t, os.Symlink("/etc/alternatives/java", source+"/bin/java"))

	b := borrower{rootfs: rootfs, volumes: []string{"/usr/share/db"}}
	require.NoError(t, b.merge(source, "/usr"))
	var mounted []string
	for _, mount := range b.mounts {
		mounted = append(mounted, field[string](mount, "destination"))
	}
	assert.Equal(t, []string{"/usr/bin/sh", "/usr/lib", "/usr/share/zones"}, mounted)
	link, err := os.Readlink(rootfs + "/usr/bin/java")
	require.NoError(t, err)
	assert.Equal(t, "/etc/alternatives/java", link)
}
