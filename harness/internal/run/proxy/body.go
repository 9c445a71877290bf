package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxBody is a little above the largest object that an API server takes.
	maxBody = 4 << 20
	// maxMessage bounds a rejection's message, which can quote a whole object.
	maxMessage = 2 << 10
)

var protobufMagic = []byte("k8s\x00")

// peek returns the start of a body, and leaves all of it to be read again.
func peek(body *io.ReadCloser) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(*body, maxBody))
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(data), *body), *body}
	return data, err
}

// identity is the part of an object's metadata that the history keeps.
type identity struct {
	Name            string    `json:"name"`
	GenerateName    string    `json:"generateName"`
	UID             types.UID `json:"uid"`
	ResourceVersion string    `json:"resourceVersion"`
}

// decode reads an object or a Status, in JSON or protobuf. A body that is
// neither has no identity, and is for the API server or the operator to refuse.
func decode(data []byte) (identity, *metav1.Status) {
	if data, ok := bytes.CutPrefix(data, protobufMagic); ok {
		return decodeProtobuf(data)
	}
	var object struct {
		runtime.TypeMeta
		Metadata identity `json:"metadata"`
	}
	if json.Unmarshal(data, &object) != nil {
		return identity{}, nil
	}
	var status metav1.Status
	if isStatus(object.TypeMeta) && json.Unmarshal(data, &status) == nil {
		return identity{}, &status
	}
	return object.Metadata, nil
}

func decodeProtobuf(data []byte) (identity, *metav1.Status) {
	var envelope runtime.Unknown
	if envelope.Unmarshal(data) != nil {
		return identity{}, nil
	}
	var status metav1.Status
	if isStatus(envelope.TypeMeta) && status.Unmarshal(envelope.Raw) == nil {
		return identity{}, &status
	}
	// Metadata is the first field of every kind.
	var object metav1.PartialObjectMetadata
	if object.Unmarshal(envelope.Raw) != nil {
		return identity{}, nil
	}
	return identity{object.Name, object.GenerateName, object.UID, object.ResourceVersion}, nil
}

func isStatus(t runtime.TypeMeta) bool { return t.Kind == "Status" && t.APIVersion == "v1" }

// readReply notes what the body of a reply tells.
func (c *Call) readReply(data []byte) {
	object, status := decode(data)
	switch {
	case status == nil:
		c.UID, c.ResourceVersion = object.UID, object.ResourceVersion
		c.Holder = c.holderIn(data)
		if c.Verb == "create" && c.Subresource == "" && object.Name != "" {
			c.Name = object.Name
		}
	case c.Code >= http.StatusBadRequest:
		c.Reason, c.Message = string(status.Reason), c.messageOf(status)
	case status.Details != nil:
		c.UID = status.Details.UID
	}
}

func (c *Call) messageOf(status *metav1.Status) string {
	quotesValues := c.Code == http.StatusBadRequest || c.Code == http.StatusUnprocessableEntity || c.Code == http.StatusInternalServerError
	if c.Group == "" && c.Resource == "secrets" && quotesValues {
		return withoutValues(status)
	}
	if len(status.Message) > maxMessage {
		// The cause comes after the quoted object.
		return strings.ToValidUTF8(status.Message[:maxMessage/2]+" … "+status.Message[len(status.Message)-maxMessage/2:], "")
	}
	return status.Message
}

// withoutValues says why a Secret was rejected, by its fields alone.
func withoutValues(status *metav1.Status) string {
	parts := []string{"the message is left out, as it may quote the Secret"}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if cause.Type == metav1.CauseTypeForbidden || cause.Type == metav1.CauseTypeFieldValueRequired {
				parts = append(parts, cause.Field+": "+cause.Message)
			} else {
				parts = append(parts, cause.Field+": "+string(cause.Type))
			}
		}
	}
	return strings.Join(parts, "; ")
}
