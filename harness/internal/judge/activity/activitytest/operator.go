package activitytest

import (
	"net/http"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Operator writes the records of one instance of an operator.
type Operator struct {
	script         *Script
	name, instance string
}

// Install records an install whose one instance has started, and done nothing yet.
func (s *Script) Install(name, installer string, objects ...string) Operator {
	op := Operator{s, name, name}
	s.Record(history.Record{Operator: &history.Operator{Name: name, Event: history.Installing, Installer: installer}})
	op.Start()
	installed := &history.Operator{Name: name, Event: history.Installed, Installer: installer}
	for _, object := range objects {
		installed.Objects = append(installed.Objects, s.Ref(object))
	}
	s.Record(history.Record{Operator: installed})
	return op
}

// Copy is another instance of the operator, which has not started.
func (o Operator) Copy(instance string) Operator { return Operator{o.script, o.name, instance} }

// Start records that the instance began.
func (o Operator) Start() {
	o.script.Record(history.Record{Operator: &history.Operator{Name: o.name, Event: history.Started, Instance: o.instance}})
}

// Exit records that the instance ended.
func (o Operator) Exit(code int, stopped bool) {
	o.script.Record(history.Record{Operator: &history.Operator{Name: o.name, Event: history.Exited, Instance: o.instance, ExitCode: code, Stopped: stopped}})
}

// Uninstall records that the operator was removed.
func (o Operator) Uninstall() {
	o.script.Record(history.Record{Operator: &history.Operator{Name: o.name, Event: history.Uninstalling}})
	o.Exit(0, true)
	o.script.Record(history.Record{Operator: &history.Operator{Name: o.name, Event: history.Uninstalled}})
}

// Log records a line of its log.
func (o Operator) Log(text string) {
	o.script.Record(history.Record{Line: &history.Line{Operator: o.name, Instance: o.instance, Text: text}})
}

// Ask records an accepted request about Kind or Kind/name, which changes nothing.
// The caller may still alter the request.
func (o Operator) Ask(verb, object string) *history.Request {
	ref := o.script.Ref(object)
	r := &history.Request{
		Operator: o.name, Instance: o.instance, Verb: verb, Code: http.StatusOK,
		Group: ref.Group, Resource: plural(ref.Kind), Namespace: ref.Namespace, Name: ref.Name,
	}
	if obj := o.script.objects[object]; obj != nil {
		r.UID, r.ResourceVersion = obj.GetUID(), obj.GetResourceVersion()
	}
	o.script.Record(history.Record{Request: r})
	return r
}

// Refused records a request that was answered with an error.
func (o Operator) Refused(verb, object string, code int, message string) *history.Request {
	r := o.Ask(verb, object)
	r.Code, r.Message, r.UID, r.ResourceVersion = code, message, "", ""
	return r
}

// Create records that it made an object.
func (o Operator) Create(object string, fields ...string) {
	o.script.Add(object, fields...)
	o.wrote("create", object)
}

// Update records that it changed an object.
func (o Operator) Update(object string, fields ...string) {
	o.script.Set(object, fields...)
	o.wrote("update", object)
}

// Delete records that it deleted an object, which went at once.
func (o Operator) Delete(object string) {
	o.script.Remove(object)
	o.wrote("delete", object)
}

func (o Operator) wrote(verb, object string) { o.Ask(verb, object).Took = 2 * time.Millisecond }
