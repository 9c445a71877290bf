package child_test

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// family has a child that holds its output open.
var family = []string{"sh", "-c", "sleep 1000 & echo up; wait"}

func TestMain(m *testing.M) {
	if os.Getenv("CHILD_TEST_PARENT") == "" {
		os.Exit(m.Run())
	}
	if process, err := child.Start(child.Command{Argv: family, Env: os.Environ(), Output: os.Stdout}); err == nil {
		_, _ = process.Wait()
	}
}

func TestCommand(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "script"), []byte("#!/bin/sh\necho $A$HOME; echo err >&2; exit 3\n"), 0o700))
	var output bytes.Buffer
	process, err := child.Start(child.Command{Argv: []string{"./script"}, Dir: dir, Env: []string{"A=a"}, Output: &output})
	require.NoError(t, err)
	code, err := process.Wait()
	require.NoError(t, err)
	assert.Equal(t, 3, code)
	assert.Equal(t, "a\nerr\n", output.String())
	assert.NoError(t, process.Signal(os.Kill))
}

func TestBadCommand(t *testing.T) {
	_, err := child.Start(child.Command{Argv: []string{"no-such-program"}})
	require.ErrorContains(t, err, "not found")
	_, err = child.Start(child.Command{})
	require.ErrorContains(t, err, "empty")
}

func TestSignal(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	process, err := child.Start(child.Command{Argv: family, Env: os.Environ(), Output: writer})
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	awaitEnd(t, reader, func() error { return process.Signal(syscall.SIGTERM) })
	code, err := process.Wait()
	require.NoError(t, err)
	assert.Equal(t, 143, code)
}

func TestDiesWithItsParent(t *testing.T) {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "CHILD_TEST_PARENT=1")
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	awaitEnd(t, output, parent.Process.Kill)
	assert.Error(t, parent.Wait())
}

// awaitEnd returns once no process of the family is left to hold the pipe.
func awaitEnd(t *testing.T, output io.Reader, end func() error) {
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "up\n", line)
	require.NoError(t, end())
	_, err = io.ReadAll(output)
	require.NoError(t, err)
}
