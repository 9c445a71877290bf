package controlplane

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// An API server spends about a third of its start on creating the default roles
// and bindings. So the first start saves them, and later ones put them in etcd
// beforehand. The API server still checks each, and fixes any that differs.

var seeded = []string{"clusterroles", "clusterrolebindings", "roles", "rolebindings"}

// entry is a key of etcd, as its JSON gateway spells it.
type entry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// seedPath differs for each build of the API server.
func (c Config) seedPath() (string, error) {
	program, err := os.Stat(c.Programs[apiServer])
	if err != nil {
		return "", err
	}
	build := sha256.Sum256(fmt.Append(nil, c.Programs[apiServer], program.Size(), program.ModTime().UnixNano()))
	return filepath.Join(c.CacheDir, fmt.Sprintf("roles-%x.json", build[:8])), nil
}

// plant reports whether there was a seed to put in.
func (c Config) plant(ctx context.Context) (bool, error) {
	if c.CacheDir == "" {
		return false, nil
	}
	path, err := c.seedPath()
	if err != nil || !binaries.Intact(path) {
		return false, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	var entries []entry
	if err := json.Unmarshal(data, &entries); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	for batch := range slices.Chunk(entries, maxOperations) {
		var puts []map[string]entry
		for _, e := range batch {
			puts = append(puts, map[string]entry{"request_put": e})
		}
		if err := askEtcd(ctx, "txn", map[string]any{"success": puts}, &struct{}{}); err != nil {
			return false, err
		}
	}
	return true, nil
}

// harvest must come before any client has written.
func (c Config) harvest(ctx context.Context) error {
	if c.CacheDir == "" {
		return nil
	}
	var entries []entry
	for _, resource := range seeded {
		var found struct{ Kvs []entry }
		prefix := "/registry/" + resource
		if err := askEtcd(ctx, "range", map[string][]byte{"key": []byte(prefix + "/"), "range_end": []byte(prefix + "0")}, &found); err != nil {
			return err
		}
		entries = append(entries, found.Kvs...)
	}
	path, err := c.seedPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.CacheDir, 0o700); err != nil {
		return err
	}
	data, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	return binaries.Seal(path)
}

func dialEtcd(ctx context.Context, _, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", etcdSocket)
}

func askEtcd(ctx context.Context, method string, question, answer any) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DialContext: dialEtcd, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answers %s with %s", method, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
