// Package browser tests the report's page in Chromium. It is under testdata so that
// only those who name it need a browser:
//
//	go test ./reports/testdata/browser
package browser

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type params = map[string]any

// tab drives one page through the DevTools protocol.
type tab struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	calls    int
	// complaints are exceptions, policy violations and failed loads.
	complaints []string
}

// launch starts $CHROMIUM, or chromium, with no way to resolve a name.
func launch(t *testing.T) *tab {
	commandsIn, commands, err := os.Pipe()
	require.NoError(t, err)
	replies, repliesOut, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, replies.SetDeadline(time.Now().Add(5*time.Minute)))

	browser := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"),
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--window-size=1400,1000", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox")
	}
	browser.ExtraFiles = []*os.File{commandsIn, repliesOut}
	// Wait then also waits for the children, which write to the profile as they end.
	browser.Stderr = t.Output()
	require.NoError(t, browser.Start())
	require.NoError(t, commandsIn.Close())
	require.NoError(t, repliesOut.Close())

	b := &tab{t: t, commands: commands, replies: bufio.NewReader(replies)}
	t.Cleanup(func() {
		assert.Empty(t, b.complaints)
		assert.NoError(t, commands.Close())
		assert.NoError(t, browser.Wait())
	})
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	b.call("Runtime.enable", nil, nil)
	b.call("Log.enable", nil, nil)
	return b
}

func (b *tab) call(method string, arguments params, result any) {
	b.t.Helper()
	b.calls++
	command := params{"id": b.calls, "method": method, "params": arguments}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	require.NoError(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	require.NoError(b.t, err)
	for {
		data, err := b.replies.ReadBytes(0)
		require.NoError(b.t, err, method)
		var reply struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &reply))
		if reply.Method == "Runtime.exceptionThrown" || reply.Method == "Log.entryAdded" {
			b.complaints = append(b.complaints, string(reply.Params))
		}
		if reply.ID == b.calls {
			require.Empty(b.t, string(reply.Error), method)
			if result != nil {
				require.NoError(b.t, json.Unmarshal(reply.Result, result))
			}
			return
		}
	}
}

func (b *tab) eval(script string) any {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{"expression": script, "returnByValue": true, "awaitPromise": true}, &reply)
	require.Empty(b.t, string(reply.ExceptionDetails), script)
	return reply.Result.Value
}

// await returns once something that selector matches is visible.
func (b *tab) await(selector string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) { assert.NotEmpty(t, b.texts(selector), selector) }, time.Minute, 20*time.Millisecond)
}

func (b *tab) texts(selector string) []string {
	var texts []string
	for _, text := range b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)`, selector)).([]any) {
		texts = append(texts, text.(string))
	}
	return texts
}

func (b *tab) click(selector string) {
	b.t.Helper()
	at := b.eval(fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector)).([]any)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

func (b *tab) press(keys ...string) {
	for _, key := range keys {
		down := params{"type": "keyDown", "key": key}
		if len(key) == 1 {
			down["text"] = key
		}
		b.call("Input.dispatchKeyEvent", down, nil)
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key}, nil)
	}
}
