package operand

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	heartbeat = 250 * time.Millisecond
	// memberTTL is how long a silent member stays listed.
	memberTTL = 5 * time.Second
)

// Member is an entry of the member list.
type Member struct {
	Node       string `json:"node"`
	Role       string `json:"role"`
	NodeStatus string `json:"node_status"`
}

// roster remembers when each member was last heard from.
type roster struct {
	mu   sync.Mutex
	seen map[Member]time.Time
}

func (r *roster) hear(member Member, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil {
		r.seen = map[Member]time.Time{}
	}
	r.seen[member] = now
}

func (r *roster) alive(now time.Time) []Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.seen, func(_ Member, last time.Time) bool { return now.Sub(last) > memberTTL })
	return slices.SortedFunc(maps.Keys(r.seen), func(a, b Member) int { return cmp.Compare(a.Node, b.Node) })
}

func (s *Server) listMembers(w http.ResponseWriter, _ *http.Request) {
	now := time.Now()
	s.members.hear(s.Self, now)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.members.alive(now))
}

func (s *Server) admitMember(w http.ResponseWriter, r *http.Request) {
	var member Member
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&member); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.members.hear(member, time.Now())
}

// announce tells every peer about this server, again and again. Peers come and
// go, so a failure only means that the next heartbeat has to do it.
func (s *Server) announce(ctx context.Context, port int) {
	self, _ := json.Marshal(s.Self)
	client := &http.Client{Transport: &http.Transport{IdleConnTimeout: memberTTL}, Timeout: time.Second}
	for ticks := time.Tick(heartbeat); ctx.Err() == nil; <-ticks {
		lookup, cancel := context.WithTimeout(ctx, time.Second)
		peers, _ := net.DefaultResolver.LookupIP(lookup, "ip4", s.Peers)
		cancel()
		for _, peer := range peers {
			go func() {
				url := "http://" + net.JoinHostPort(peer.String(), strconv.Itoa(port)) + MembersPath
				if reply, err := client.Post(url, "application/json", bytes.NewReader(self)); err == nil {
					_ = reply.Body.Close()
				}
			}()
		}
	}
}
