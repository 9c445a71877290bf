package wire

import (
	"bytes"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"sync"
	"time"
)

// handshake bounds each step of setting up a relayed connection, and a command.
const handshake = 30 * time.Second

// request opens every connection to a relay. One of Listen, Accept, Dial and Run is set.
type request struct {
	Token string
	// Listen is an address to listen on for as long as this connection lasts. A
	// notice follows for each caller.
	Listen string
	// Accept is a waiting caller, whose bytes follow.
	Accept uint64
	Dial   string
	// Run is a command, which reads Input. One notice follows when it has ended.
	Run   []string
	Input []byte
}

type notice struct {
	Error  string
	Addr   string
	Caller uint64
	Output []byte
}

// ServeRelay lets whoever knows the token listen, dial and run commands on this
// machine. The harness only ever dials the relay, so it needs no address that
// the cluster can reach.
func ServeRelay(l net.Listener, token string) error {
	r := &relay{token: token, waiting: map[uint64]net.Conn{}}
	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer func() { _ = conn.Close() }()
			if err := r.serve(conn); err != nil {
				_ = Send(conn, notice{Error: err.Error()})
			}
		}()
	}
}

type relay struct {
	token string

	mu      sync.Mutex
	last    uint64
	waiting map[uint64]net.Conn
}

func (r *relay) serve(conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(handshake))
	req, err := Receive[request](conn)
	if err != nil {
		return err
	}
	_ = conn.SetReadDeadline(time.Time{})
	if subtle.ConstantTimeCompare([]byte(req.Token), []byte(r.token)) != 1 {
		return errors.New("wrong token")
	}
	var peer net.Conn
	switch {
	case req.Listen != "":
		return r.listen(conn, req.Listen)
	case len(req.Run) > 0:
		return run(conn, req)
	case req.Dial != "":
		if peer, err = net.DialTimeout("tcp", req.Dial, handshake); err != nil {
			return err
		}
	default:
		if peer = r.take(req.Accept); peer == nil {
			return errors.New("no such caller")
		}
	}
	_ = Send(conn, notice{})
	Splice(conn, peer)
	return nil
}

func run(conn net.Conn, req request) error {
	var complaint bytes.Buffer
	cmd := exec.Command(req.Run[0], req.Run[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(req.Input), &complaint
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return Send(conn, notice{Output: output})
}

func (r *relay) listen(control net.Conn, addr string) error {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	go func() {
		_, _ = control.Read(make([]byte, 1))
		_ = l.Close()
	}()
	for next := (notice{Addr: l.Addr().String()}); Send(control, next) == nil; {
		caller, err := l.Accept()
		if err != nil {
			return err
		}
		next = notice{Caller: r.hold(caller)}
	}
	return nil
}

func (r *relay) hold(caller net.Conn) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last++
	id := r.last
	r.waiting[id] = caller
	time.AfterFunc(handshake, func() {
		if forgotten := r.take(id); forgotten != nil {
			_ = forgotten.Close()
		}
	})
	return id
}

func (r *relay) take(id uint64) net.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	caller := r.waiting[id]
	delete(r.waiting, id)
	return caller
}
