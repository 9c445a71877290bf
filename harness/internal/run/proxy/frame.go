package proxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// framing is how the events of a watch lie in its body.
type framing interface {
	// next returns an event with its framing, byte for byte.
	next(*bufio.Reader) ([]byte, error)
	bookmark(frame []byte) bool
	// failure returns the event that ends a watch with status.
	failure(metav1.Status) ([]byte, error)
}

var framings = map[string]framing{
	runtime.ContentTypeJSON:     jsonLines{},
	runtime.ContentTypeProtobuf: lengthPrefixed{},
}

type jsonLines struct{}

func (jsonLines) next(r *bufio.Reader) ([]byte, error) { return r.ReadBytes('\n') }

func (jsonLines) bookmark(frame []byte) bool {
	return bytes.HasPrefix(frame, []byte(`{"type":"`+watch.Bookmark))
}

func (jsonLines) failure(status metav1.Status) ([]byte, error) {
	status.Kind, status.APIVersion = "Status", "v1"
	event, err := json.Marshal(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Object: &status}})
	return append(event, '\n'), err
}

type lengthPrefixed struct{}

const prefixSize = 4

func (lengthPrefixed) next(r *bufio.Reader) ([]byte, error) {
	prefix, err := r.Peek(prefixSize)
	if err != nil {
		return nil, err
	}
	frame := make([]byte, prefixSize+int(binary.BigEndian.Uint32(prefix)))
	_, err = io.ReadFull(r, frame)
	return frame, err
}

func (lengthPrefixed) bookmark(frame []byte) bool {
	// The type is field 1, a string of length 8.
	return bytes.HasPrefix(frame[prefixSize:], []byte("\x0a\x08"+watch.Bookmark))
}

func (lengthPrefixed) failure(status metav1.Status) ([]byte, error) {
	raw, err := status.Marshal()
	if err != nil {
		return nil, err
	}
	object, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "Status"}, Raw: raw}).Marshal()
	if err != nil {
		return nil, err
	}
	event, err := (&metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: slices.Concat(protobufMagic, object)}}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...), err
}
