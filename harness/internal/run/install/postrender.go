package install

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// postRenderer adapts what a chart renders, hooks too, and keeps the result.
type postRenderer struct {
	adapt    func([]*unstructured.Unstructured) ([]*unstructured.Unstructured, error)
	rendered []*unstructured.Unstructured
}

func (p *postRenderer) Run(in *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := parseObjects(in)
	if err != nil {
		return nil, err
	}
	if p.rendered, err = p.adapt(objects); err != nil {
		return nil, err
	}
	documents := make([]string, len(p.rendered))
	for i, obj := range p.rendered {
		document, err := yaml.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		documents[i] = string(document)
	}
	return bytes.NewBufferString(strings.Join(documents, "---\n")), nil
}

// parseObjects reads YAML by Helm's rules, without a scenario's variables.
func parseObjects(in io.Reader) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLToJSONDecoder(in); ; {
		obj := &unstructured.Unstructured{}
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if raw.Raw == nil {
			continue
		}
		if err := obj.UnmarshalJSON(raw.Raw); err != nil {
			return nil, err
		}
		if !obj.IsList() {
			objects = append(objects, obj)
			continue
		}
		for _, item := range mapsAt(obj.Object, "items") {
			objects = append(objects, &unstructured.Unstructured{Object: item})
		}
	}
}
