package controlplane

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/plumbing/etcd"
)

// An API server spends about a third of its start on creating the default roles
// and bindings. So the first start saves them, and later ones put them in etcd
// beforehand. The API server still checks each, and fixes any that differs.

var seeded = []string{"clusterroles", "clusterrolebindings", "roles", "rolebindings"}

var store = etcd.Store{Dial: dialEtcd}

// entry is a key of etcd, as a seed has it.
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
	var puts []clientv3.Op
	for _, e := range entries {
		puts = append(puts, clientv3.OpPut(string(e.Key), string(e.Value)))
	}
	err = store.Apply(ctx, puts)
	return err == nil, err
}

// harvest must come before any client has written.
func (c Config) harvest(ctx context.Context) error {
	if c.CacheDir == "" {
		return nil
	}
	var entries []entry
	for _, resource := range seeded {
		values, err := store.Read(ctx, allKeys+resource+"/")
		if err != nil {
			return err
		}
		for key, value := range values {
			entries = append(entries, entry{[]byte(key), value})
		}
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

func dialEtcd(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", etcdSocket)
}
