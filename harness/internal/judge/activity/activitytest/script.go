// Package activitytest writes small histories for tests.
package activitytest

import (
	"fmt"
	"iter"
	"reflect"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// The settings of every script.
const (
	Timeout = 30 * time.Second
	Quiet   = time.Second
)

// Script is a history that is being written. Objects are named Kind/name, and
// their fields given as YAML.
type Script struct {
	Records   []history.Record
	Now       time.Duration
	Namespace string

	objects map[string]*unstructured.Unstructured
	version int
	steps   int
}

// New begins a history in which Database is a custom kind.
func New(namespace string, checks map[string]history.CheckConfig) *Script {
	s := &Script{Namespace: namespace, objects: map[string]*unstructured.Unstructured{}}
	s.Record(history.Record{Header: &history.Header{Version: history.Version, Namespace: namespace, Timeout: Timeout, Quiet: Quiet, Checks: checks}})
	s.Add("CustomResourceDefinition/databases.example.com", "spec: {group: example.com, names: {kind: Database, plural: databases}}")
	return s
}

// Record appends a record, a millisecond after the last.
func (s *Script) Record(record history.Record) {
	s.Now += time.Millisecond
	record.At = s.Now
	s.Records = append(s.Records, record)
}

// All yields the records as history.Read does.
func (s *Script) All() iter.Seq2[history.Record, error] {
	return func(yield func(history.Record, error) bool) {
		for _, record := range s.Records {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// Wait lets time pass.
func (s *Script) Wait(d time.Duration) { s.Now += d }

// Every calls do at that period, for that long.
func (s *Script) Every(period, span time.Duration, do func(n int)) {
	for n, end := 1, s.Now+span; s.Now < end; n++ {
		s.Wait(period)
		do(n)
	}
}

var groups = map[string]string{
	"Database": "example.com", "Profile": "example.com", "ClusterRole": "rbac.authorization.k8s.io", "StatefulSet": "apps", "Deployment": "apps", "ReplicaSet": "apps", "Job": "batch",
	"Lease": "coordination.k8s.io", "StorageClass": "storage.k8s.io", "CustomResourceDefinition": "apiextensions.k8s.io",
	"ClusterRoleBinding": "rbac.authorization.k8s.io", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io",
}

// Ref is the reference for Kind/name.
func (s *Script) Ref(object string) history.Ref {
	kind, name, _ := strings.Cut(object, "/")
	ref := history.Ref{Group: groups[kind], Kind: kind, Namespace: s.Namespace, Name: name}
	switch kind {
	case "StorageClass", "ClusterRole", "CustomResourceDefinition", "ClusterRoleBinding", "ValidatingWebhookConfiguration", "Node", "Namespace":
		ref.Namespace = ""
	}
	return ref
}

func plural(kind string) string {
	resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return resource.Resource
}

// UID is that of the latest object of that name.
func (s *Script) UID(object string) types.UID { return s.objects[object].GetUID() }

// Version is the resourceVersion of an object.
func (s *Script) Version(object string) string { return s.objects[object].GetResourceVersion() }

// OwnedBy is the field that makes an object a child of owner.
func (s *Script) OwnedBy(owner string) string {
	return fmt.Sprintf("metadata: {ownerReferences: [{name: %s, uid: %s}]}", s.Ref(owner).Name, s.UID(owner))
}

// Existed records an object from before the run.
func (s *Script) Existed(object string, fields ...string) { s.create(history.Existed, object, fields) }

// Add records a new object.
func (s *Script) Add(object string, fields ...string) { s.create(history.Added, object, fields) }

func (s *Script) create(change history.ChangeType, object string, fields []string) {
	ref, obj := s.Ref(object), &unstructured.Unstructured{}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: ref.Group, Version: "v1", Kind: ref.Kind})
	obj.SetNamespace(ref.Namespace)
	obj.SetName(ref.Name)
	obj.SetUID(types.UID(fmt.Sprintf("%08x-0000-4000-8000-%012x", len(s.Namespace), s.version)))
	obj.SetGeneration(1)
	s.objects[object] = obj
	s.write(change, object, fields)
}

// Set merges fields into an object. A change to its spec is a new generation.
func (s *Script) Set(object string, fields ...string) { s.write(history.Modified, object, fields) }

// Terminate records that an object's deletion has been asked for.
func (s *Script) Terminate(object string) {
	s.Set(object, `metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}`)
}

// Remove records that an object is gone.
func (s *Script) Remove(object string) { s.write(history.Deleted, object, nil) }

func (s *Script) write(change history.ChangeType, object string, fields []string) {
	obj := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(s.objects[object].Object)}
	for _, text := range fields {
		var patch map[string]any
		if err := yaml.Unmarshal([]byte(text), &patch); err != nil {
			panic(fmt.Errorf("%s: %w", text, err))
		}
		if merge(obj.Object, patch); change == history.Modified && patch["spec"] != nil {
			obj.SetGeneration(obj.GetGeneration() + 1)
		}
	}
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[object] = obj
	s.Record(history.Record{Change: &history.Change{Type: change, Resource: plural(obj.GetKind()), Object: obj}})
}

func merge(into, patch map[string]any) {
	for key, value := range patch {
		inner, isMap := value.(map[string]any)
		switch existing, has := into[key].(map[string]any); {
		case value == nil:
			delete(into, key)
		case isMap && has:
			merge(existing, inner)
		default:
			into[key] = value
		}
	}
}

// Swap exchanges the last two records, as two streams may.
func (s *Script) Swap() {
	a, b := &s.Records[len(s.Records)-2], &s.Records[len(s.Records)-1]
	*a, *b = *b, *a
	a.At, b.At = b.At, a.At
}

// Step records the start of a step.
func (s *Script) Step(verb, name string) {
	s.steps++
	s.Record(history.Record{Step: &history.Step{Index: s.steps, Verb: verb, Traits: traits[scenario.Step](verb), Name: name, Phase: history.Began}})
}

// Fail records a step that begins and fails on those objects.
func (s *Script) Fail(verb, name string, objects ...string) {
	s.Step(verb, name)
	step := &history.Step{Index: s.steps, Verb: verb, Traits: traits[scenario.Step](verb), Name: name, Phase: history.Failed, Reason: "Mismatch", Message: "it does not match", Details: []string{"expected 1, found 0"}}
	for _, object := range objects {
		step.Objects = append(step.Objects, s.Ref(object))
	}
	s.Record(history.Record{Step: step})
}

// Mark records a mark.
func (s *Script) Mark(kind history.MarkKind, findings ...history.FindingPattern) {
	s.Record(history.Record{Mark: &history.Mark{Kind: kind, Findings: findings}})
}

// Fault records a turn of a fault that is named after its kind.
func (s *Script) Fault(kind string, phase history.FaultPhase, objects ...string) {
	fault := &history.Fault{Name: kind, Kind: kind, Traits: traits[scenario.Fault](kind), Phase: phase}
	for _, object := range objects {
		fault.Objects = append(fault.Objects, s.Ref(object))
	}
	s.Record(history.Record{Fault: fault})
}

// Warn records a warning Event about an object.
func (s *Script) Warn(object, reason, message string) {
	s.Add(fmt.Sprint("Event/e", s.version), fmt.Sprintf("{type: Warning, reason: %q, message: %q, involvedObject: {uid: %s}}", reason, message, s.UID(object)))
}

// traits are those that the table of steps, or of faults, gives a key.
func traits[Table scenario.Step | scenario.Fault](key string) history.Traits {
	field, _ := reflect.TypeFor[Table]().FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) })
	return strings.Split(field.Tag.Get("does"), ",")
}
