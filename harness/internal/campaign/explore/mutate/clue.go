package mutate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ShowsIn reports whether a text, such as a finding, names the field or its value.
func (c Change) ShowsIn(text string) bool {
	clues := []string{c.Name()}
	switch value := c.Value.(type) {
	case string:
		clues = append(clues, value)
	case object:
		// Lists of one name are told apart by the name of the item.
		if name, _ := value["name"].(string); name != "" && name != marker {
			clues = []string{name}
		}
	}
	return slices.ContainsFunc(clues, func(clue string) bool {
		return clue != "one" && clue != "two" && len(clue) > 2 &&
			regexp.MustCompile(`(?i)(^|[^\w-])`+regexp.QuoteMeta(clue)+`($|[^\w-])`).MatchString(text)
	})
}

// IsAbout reports whether the field's path names a kind, in full or by its initials.
func (c Change) IsAbout(kind string) bool {
	initials := strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, kind)
	path := strings.ToLower(c.Field())
	return strings.Contains(path, strings.ToLower(kind)) || len(initials) > 2 && strings.Contains(path, initials)
}
