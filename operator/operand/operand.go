// Package operand is the stand-in for every program that the bundled operator
// runs. It answers probes, keeps a list of its cluster's members, and keeps a
// marker on its volume. It speaks none of the real products' protocols.
package operand

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// What an operand offers.
const (
	StatusPath  = "/status"
	MembersPath = "/api/v5/nodes"
	DrainPath   = "/admin/drain"
	// PasswordEnv holds the bearer token that DrainPath asks for.
	PasswordEnv = "ADMIN_PASSWORD"
)

// Server is one operand.
type Server struct {
	// Self is how it appears in member lists.
	Self Member
	// Peers is a DNS name for the servers that it announces itself to, if any.
	Peers    string
	Password string

	members roster
	drained atomic.Bool
}

// Serve answers on l until ctx ends, and then returns at once.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: 5 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if s.Peers != "" {
		go s.announce(ctx, l.Addr().(*net.TCPAddr).Port)
	}
	if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve on %s: %w", l.Addr(), err)
	}
	return nil
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+StatusPath, s.status)
	mux.HandleFunc("POST "+DrainPath, s.drain)
	mux.HandleFunc("GET "+MembersPath, s.listMembers)
	mux.HandleFunc("POST "+MembersPath, s.admitMember)
	return mux
}

func (s *Server) status(w http.ResponseWriter, _ *http.Request) {
	if s.drained.Load() {
		http.Error(w, "drained", http.StatusServiceUnavailable)
	}
}

// drain fails the readiness probe from now on, which sends clients elsewhere.
func (s *Server) drain(w http.ResponseWriter, r *http.Request) {
	given := r.Header.Get("Authorization")
	if s.Password == "" || subtle.ConstantTimeCompare([]byte(given), []byte("Bearer "+s.Password)) != 1 {
		http.Error(w, "wrong password", http.StatusUnauthorized)
		return
	}
	s.drained.Store(true)
}
