package history

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
)

// Redacted begins the marker that stands where a credential was.
const Redacted = redact.Prefix

// missingSecret gives away that a word is the name of a Secret, though there is none.
var missingSecret = regexp.MustCompile(`(?i)secrets? \\?"([a-z0-9.-]+)\\?" not found`)

// scrubber keeps a run's credentials out of its records.
type scrubber struct{ *redact.Set }

// learn notes what r tells of credentials and names. It returns r with the values
// of a Secret replaced by their digests.
func (s scrubber) learn(r Record) Record {
	switch {
	case r.Request != nil && r.Request.Name != "":
		s.Publish(r.Request.Name)
	case r.Line != nil && strings.Contains(r.Line.Text, "not found"):
		if m := missingSecret.FindStringSubmatch(r.Line.Text); m != nil {
			s.Publish(m[1])
		}
	case r.Change != nil && r.Change.Resource != "events":
		s.Publish(r.Change.Object.GetName())
		s.Learn(r.Change.Object.Object)
		if isSecret(r.Change.Object) {
			change := *r.Change
			change.Object = s.digest(change.Object)
			r.Change = &change
		}
	}
	return r
}

func isSecret(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "Secret" && obj.GetAPIVersion() == "v1"
}

func (s scrubber) digest(secret *unstructured.Unstructured) *unstructured.Unstructured {
	secret = secret.DeepCopy()
	data, _ := secret.Object["data"].(map[string]any)
	for key, value := range data {
		encoded, _ := value.(string)
		plain, _ := base64.StdEncoding.DecodeString(encoded) // the API server has checked it
		data[key] = s.Digest(string(plain))
	}
	if annotations := secret.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		annotations[corev1.LastAppliedConfigAnnotation] = s.Marker(annotations[corev1.LastAppliedConfigAnnotation])
		secret.SetAnnotations(annotations)
	}
	return secret
}

// scrub returns r without credentials. It leaves r's own parts alone.
func (s scrubber) scrub(r Record) Record {
	switch {
	case r.Line != nil:
		line := *r.Line
		line.Text = s.Text(line.Text)
		r.Line = &line
	case r.Request != nil:
		request := *r.Request
		request.Path, request.Message = s.Text(request.Path), s.Text(request.Message)
		r.Request = &request
	case r.Fault != nil:
		fault := *r.Fault
		fault.Proof = s.Text(fault.Proof)
		r.Fault = &fault
	case r.Step != nil:
		step := *r.Step
		step.Name, step.Summary, step.Message = s.Title(step.Name), s.Title(step.Summary), s.Text(step.Message)
		step.Details = slices.Clone(step.Details)
		for i, detail := range step.Details {
			step.Details[i] = s.Text(detail)
		}
		r.Step = &step
	case r.Test != nil:
		test := *r.Test
		test.Name, test.Details = s.Title(test.Name), strings.Split(s.Text(strings.Join(test.Details, "\n")), "\n")
		r.Test = &test
	case r.Change != nil:
		change := *r.Change
		change.Object = s.scrubObject(change.Object)
		if change.Ready != nil {
			change.Ready = &Readiness{Rule: s.Text(change.Ready.Rule), Holds: change.Ready.Holds}
		}
		r.Change = &change
	}
	return r
}

func (s scrubber) scrubObject(obj *unstructured.Unstructured) *unstructured.Unstructured {
	digests, hasData := obj.Object["data"]
	if !hasData || !isSecret(obj) {
		return &unstructured.Unstructured{Object: s.Object(obj.Object)}
	}
	fields := maps.Clone(obj.Object)
	delete(fields, "data")
	fields = s.Object(fields)
	fields["data"] = digests
	return &unstructured.Unstructured{Object: fields}
}
