package proxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// The first byte of a WebSocket frame (RFC 6455, section 5.2).
const (
	finalFrame = 0x80
	opcodeMask = 0x0f
	opText     = 0x1
	opClose    = 0x8
)

// normalClosure is the payload with which the API server ends a watch.
var normalClosure = binary.BigEndian.AppendUint16(nil, 1000)

// followWebSocket is follow for a watch in JSON over WebSocket, as fabric8 opens
// them. The relay gets the messages as the lines that they would otherwise be.
func (p *Proxy) followWebSocket(call Call, reply *http.Response) {
	var state []byte
	if old, ok := reply.Body.(*rewound); ok {
		reply.Body, state = old.ReadCloser, old.state
	}
	server, ok := reply.Body.(io.ReadWriteCloser)
	if !ok || strings.HasPrefix(reply.Request.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		return
	}
	frames, toOperator := io.Pipe()
	lines := &http.Response{
		Request: reply.Request, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body: &rewound{ReadCloser: &messageLines{Closer: server, frames: bufio.NewReader(server), control: toOperator}, state: state},
	}
	p.follow(call, lines)
	reply.Body = &webSocket{PipeReader: frames, Writer: server, relay: lines.Body}
	go func() { toOperator.CloseWithError(sendLines(toOperator, lines.Body)) }()
}

// webSocket is the API server's end as the operator gets it.
type webSocket struct {
	*io.PipeReader
	io.Writer

	relay io.Closer
}

func (s *webSocket) Close() error { return errors.Join(s.PipeReader.Close(), s.relay.Close()) }

// messageLines reads a server's messages, each as a line.
type messageLines struct {
	io.Closer

	frames *bufio.Reader
	// control takes pings and pongs at once: a client that misses them during a
	// fault would leave, and so escape it.
	control io.Writer
	// message is the fragments so far.
	message, unread []byte
}

func (m *messageLines) Read(p []byte) (int, error) {
	for len(m.unread) == 0 {
		head, payload, err := readFrame(m.frames)
		switch opcode := head & opcodeMask; {
		case errors.Is(err, io.EOF):
			return 0, io.ErrUnexpectedEOF
		case err != nil:
			return 0, err
		case opcode == opClose:
			return 0, io.EOF
		case opcode > opClose:
			if err := writeFrame(m.control, opcode, payload); err != nil {
				return 0, err
			}
		case head&finalFrame == 0:
			m.message = append(m.message, payload...)
		default:
			m.unread, m.message = append(bytes.TrimSpace(append(m.message, payload...)), '\n'), nil
		}
	}
	n := copy(p, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}

func sendLines(operator io.Writer, relay io.Reader) error {
	for lines := bufio.NewReader(relay); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return writeFrame(operator, opClose, normalClosure)
		}
		if err == nil {
			err = writeFrame(operator, opText, line)
		}
		if err != nil {
			return err
		}
	}
}

// A length of 126 or 127 says that the real one follows, in 2 or 8 bytes.
const shortLength, longLength = 126, 127

// readFrame reads one of a server's, which are not masked.
func readFrame(r io.Reader) (head byte, payload []byte, err error) {
	var start [2]byte
	var length [8]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return 0, nil, err
	}
	switch start[1] {
	case shortLength:
		_, err = io.ReadFull(r, length[6:])
	case longLength:
		_, err = io.ReadFull(r, length[:])
	default:
		length[7] = start[1]
	}
	if err == nil {
		payload = make([]byte, binary.BigEndian.Uint64(length[:]))
		_, err = io.ReadFull(r, payload)
	}
	return start[0], payload, err
}

// writeFrame writes a whole message in one call, so that two writers do not mix.
func writeFrame(w io.Writer, opcode byte, payload []byte) error {
	frame := []byte{finalFrame | opcode}
	switch size := len(payload); {
	case size < shortLength:
		frame = append(frame, byte(size))
	case size <= math.MaxUint16:
		frame = binary.BigEndian.AppendUint16(append(frame, shortLength), uint16(size))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, longLength), uint64(size))
	}
	_, err := w.Write(append(frame, payload...))
	return err
}
