package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxQueued bounds the events that wait for one watcher. Beyond it the API
// server sees a slow watcher, and deals with it as it does with any.
const maxQueued = 512

// The ways in which a fault ends a watch.
var (
	errCut     = errors.New("watch cut")
	errExpired = errors.New("watch expired")
)

// Watch is an open watch of an operator.
type Watch struct {
	Call
	end context.CancelCauseFunc
	// opened is the request that opened it, and repeats takes the events that Resync makes up.
	opened  *http.Request
	repeats chan []byte
}

// String is such as "op's watch of pods".
func (w *Watch) String() string { return w.Operator + "'s watch of " + w.Resource }

// Cut ends the watch as a timeout of the API server does. Events that were not
// yet delivered come again when the operator resumes.
func (w *Watch) Cut() { w.end(errCut) }

// Expire ends the watch with a 410, after which the operator must list again.
func (w *Watch) Expire() { w.end(errExpired) }

// Event is an event of a watch.
type Event struct {
	// Arrived is when the API server sent it.
	Arrived  time.Time
	Bookmark bool

	frame []byte
	// listed marks a part of the state that a streaming list begins with.
	listed bool
}

// Watches returns the open watches of an operator, or with "" of all.
func (p *Proxy) Watches(operator string) []*Watch {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.watchesLocked(operator)
}

func (p *Proxy) watchesLocked(operator string) []*Watch {
	var open []*Watch
	for watch := range p.watches {
		if operator == "" || watch.Operator == operator {
			open = append(open, watch)
		}
	}
	return open
}

// follow puts a relay in place of the body of a watch. Every watch has one,
// since a fault that comes later must know where an event ends.
func (p *Proxy) follow(call Call, reply *http.Response) {
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	framing, known := framings[mediaType]
	if !known {
		return
	}
	ctx, end := context.WithCancelCause(reply.Request.Context())
	r := &relay{
		ctx: ctx, proxy: p, watch: &Watch{Call: call, end: end, opened: reply.Request, repeats: make(chan []byte)},
		body: reply.Body, framing: framing, queue: make(chan Event, maxQueued),
	}
	if old, ok := reply.Body.(*rewound); ok {
		r.unread = old.state
	}
	reply.Body, reply.ContentLength = r, -1
	reply.Header.Del("Content-Length")
	go r.receive()

	p.mu.Lock()
	p.watches[r.watch] = struct{}{}
	hooks := p.hooksLocked(call.Operator)
	p.mu.Unlock()
	for _, hook := range hooks {
		if hook.Watch != nil {
			hook.Watch(r.watch)
		}
	}
}

// relay is the body of a watch as the operator gets it.
type relay struct {
	ctx     context.Context
	proxy   *Proxy
	watch   *Watch
	body    io.ReadCloser
	framing framing
	queue   chan Event
	// broke is why the queue was closed.
	broke error

	unread []byte
	err    error
}

func (r *relay) receive() {
	defer close(r.queue)
	body := bufio.NewReader(r.body)
	for listing := r.watch.StreamingList; ; {
		frame, err := r.framing.next(body)
		if err != nil {
			r.broke = err
			return
		}
		event := Event{Arrived: time.Now(), Bookmark: r.framing.bookmark(frame), frame: frame, listed: listing}
		if event.Bookmark && bytes.Contains(frame, []byte(metav1.InitialEventsAnnotationKey)) {
			listing = false
		}
		select {
		case r.queue <- event:
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *relay) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.unread, r.err = r.next()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// next returns the next frame to deliver, and with the last one an error.
func (r *relay) next() ([]byte, error) {
	for r.ctx.Err() == nil {
		select {
		case <-r.ctx.Done():
		case frame := <-r.watch.repeats:
			return frame, nil
		case event, open := <-r.queue:
			if !open && r.ctx.Err() == nil {
				if !errors.Is(r.broke, io.EOF) {
					connOf(r.ctx).mirror(r.broke)
				}
				return nil, r.broke
			}
			if open && r.passes(event) && r.ctx.Err() == nil {
				return event.frame, nil
			}
		}
	}
	switch cause := context.Cause(r.ctx); {
	case errors.Is(cause, errCut):
		return nil, io.EOF
	case errors.Is(cause, errExpired):
		frame, err := r.framing.failure(apierrors.NewResourceExpired("The resourceVersion for the provided watch is too old.").Status())
		if err != nil {
			return nil, err
		}
		return frame, io.EOF
	default:
		return nil, cause
	}
}

func (r *relay) passes(event Event) bool {
	if event.listed {
		return true
	}
	for _, hook := range r.proxy.hooksOf(r.watch.Operator) {
		if hook.Event != nil && !hook.Event(r.ctx, r.watch, event) {
			return false
		}
	}
	return true
}

func (r *relay) Close() error {
	r.proxy.mu.Lock()
	delete(r.proxy.watches, r.watch)
	r.proxy.mu.Unlock()
	r.watch.end(nil)
	return r.body.Close()
}
