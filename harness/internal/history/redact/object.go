package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/lru"
)

// place is what the keys above a value say of it.
type place struct {
	said certainty
	// structural marks a word by which the checks relate objects, or tell their state.
	structural bool
	// inherited marks what lies in a map of such words.
	inherited bool
	// own marks a message of Seatrial, where a name says nothing of what follows it.
	own bool
	// inSecret marks a value of a Secret, and encoded one that is in base64.
	inSecret, encoded bool
}

var (
	structuralField = regexp.MustCompile(`^(apiVersion|kind|name|namespace|uid|group|plural|singular|resourceVersion|finalizers|` +
		`type|phase|state|status|health|reason|image|key|path|protocol|hostname|ip|verbs|resources|apiGroups)$|` +
		`(Names?|Type|Phase|State|Policy|Modes?|Time|Timestamp|IPs?|UID|Revision|Image)$`)
	structuralMap = regexp.MustCompile(`^(labels|selector)$|(Labels|Selector)$`)
	// places remembers what keys say, since objects repeat the same few.
	places = lru.New(4096)
)

func placeOf(key string) place {
	if known, ok := places.Get(key); ok {
		return known.(place)
	}
	at := place{said: says(key), inherited: structuralMap.MatchString(key)}
	at.structural = at.inherited || at.said < likely && structuralField.MatchString(key)
	places.Add(key, at)
	return at
}

// in is the place of fields[key], where fields is at p.
func (p place) in(fields map[string]any, key string) place {
	if p.inherited {
		return p
	}
	at := placeOf(key)
	switch {
	case p.inSecret:
		return place{said: at.said, inSecret: true, encoded: p.encoded}
	case key == "stringData" || key == "data" && fields["kind"] == "Secret":
		return place{inSecret: true, encoded: key == "data"}
	case key == "spec" && fields["kind"] == "CustomResourceDefinition":
		return place{structural: true, inherited: true} // a property named password is no credential
	case key == "value":
		at.said = p.said
		for _, naming := range []string{"name", "key", "path"} { // env, a list of settings, a JSON patch
			if name, ok := fields[naming].(string); ok {
				at.said = max(at.said, placeOf(path.Base(name)).said)
			}
		}
	case p.said >= likely && !at.structural:
		if _, isText := fields[key].(string); isText {
			at.said = max(at.said, likely)
		}
	}
	return at
}

// rewrite returns a JSON value with each text and key as change has it, and
// whether any differs. It copies only the parts that do.
func rewrite(value any, at place, change func(string, place) string) (any, bool) {
	switch value := value.(type) {
	case string:
		at.structural = at.structural && (at.inherited || isToken(value))
		clean := change(value, at)
		return clean, clean != value
	case int, int64, float64, json.Number:
		if at.said == certain {
			if clean, changed := rewrite(fmt.Sprint(value), at, change); changed {
				return clean, true
			}
		}
	case map[string]any:
		return rewriteFields(value, at, change)
	case []any:
		return rewriteItems(value, at, change)
	}
	return value, false
}

func rewriteFields(fields map[string]any, at place, change func(string, place) string) (any, bool) {
	var clean map[string]any
	for key, value := range fields {
		value, changed := rewrite(value, at.in(fields, key), change)
		if cleanKey := change(key, place{structural: true}); changed || cleanKey != key {
			if clean == nil {
				clean = maps.Clone(fields)
			}
			delete(clean, key)
			clean[cleanKey] = value
		}
	}
	if clean == nil {
		return fields, false
	}
	return clean, true
}

func rewriteItems(items []any, at place, change func(string, place) string) (any, bool) {
	var clean []any
	flag := unsaid // what the item before says of this one: --password VALUE
	for i, item := range items {
		here := at
		text, _ := item.(string)
		if !strings.HasPrefix(text, "--") {
			here.said = max(here.said, flag)
		}
		if flag = unsaid; strings.HasPrefix(text, "-") && isToken(text) {
			flag = says(text)
		}
		if item, changed := rewrite(item, here, change); changed {
			if clean == nil {
				clean = slices.Clone(items)
			}
			clean[i] = item
		}
	}
	if clean == nil {
		return items, false
	}
	return clean, true
}

// Learn notes the credentials in a JSON object, and the words that it makes public.
func (s *Set) Learn(object map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rewrite(object, place{}, func(text string, at place) string {
		plain := text
		if decoded, err := decodeIf(at.encoded, text); err == nil {
			plain = decoded
		}
		switch said := at.said.of(strings.TrimSpace(plain)); {
		case at.structural:
			s.publish(plain, asWord)
		case said != unsaid || at.inSecret:
			s.learn(plain, said)
		default:
			s.learnDeclared(plain)
		}
		return text
	})
}

func decodeIf(encoded bool, text string) (string, error) {
	if !encoded {
		return text, nil
	}
	plain, err := base64.StdEncoding.DecodeString(text)
	return string(plain), err
}

// Object returns a JSON object with a marker in the place of each credential. It
// leaves the object that it is given alone.
func (s *Set) Object(object map[string]any) map[string]any { return s.ReplaceIn(object, s.mark) }

// ReplaceIn is Object with another stand-in.
func (s *Set) ReplaceIn(object map[string]any, with func(found string) string) map[string]any {
	s.mu.RLock()
	defer s.mu.RUnlock()
	clean, _ := rewrite(object, place{}, func(text string, at place) string {
		if said := at.said.of(text); !at.structural && (said == certain || said == likely && !s.shows(value{text, said}, text)) {
			return with(text)
		}
		return s.replace(text, at, with)
	})
	return clean.(map[string]any)
}
