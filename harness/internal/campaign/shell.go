package campaign

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// defineNewline gives ${nl%.}, a line break. $(...) drops those at its end, and dash has no $'\n'.
const defineNewline = `nl=$(printf '\n.'); `

// shellLine is a command for any POSIX shell. It is one line that a terminal or a
// CI log shows unchanged, so what is copied from there gives exactly these words.
func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellWord(word)
	}
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "\n") }) {
		return defineNewline + strings.Join(quoted, " ")
	}
	return strings.Join(quoted, " ")
}

func shellWord(word string) string {
	switch {
	case plainWord.MatchString(word):
		return word
	case strings.HasSuffix(word, "\n"):
		return shellWord(word[:len(word)-1]) + `"${nl%.}"`
	case strings.ContainsFunc(word, unprintable):
		return `"$(printf %b ` + singleQuoted(printfEscaped(word)) + `)"`
	default:
		return singleQuoted(word)
	}
}

// singleQuoted also parts ##, with which the commands of CI runners begin.
func singleQuoted(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "##", "#''#''").Replace(text) + "'"
}

func unprintable(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

func printfEscaped(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n':
			escaped.WriteString(`\n`)
		case r == '\\':
			escaped.WriteString(`\\`)
		case unprintable(r) || r == '!': // between double quotes, ! recalls bash's history
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&escaped, `\0%03o`, b)
			}
		default:
			escaped.WriteRune(r)
		}
		text = text[size:]
	}
	return escaped.String()
}
