package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// object is JSON whose unknown fields survive an edit.
type object map[string]json.RawMessage

// field is the zero value if the key is missing. containerd wrote the file, so its types are right.
func field[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

func set[T any](o object, key string, value T) { o[key], _ = json.Marshal(value) }

func readObject(file string) (doc object, err error) {
	content, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(content, &doc)
	}
	return doc, err
}

func editFile(file string, edit func(object) error) error {
	doc, err := readObject(file)
	if err == nil {
		err = edit(doc)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	content, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}
