package redact

import (
	"regexp"
	"strings"
)

// formats are credentials by their shape. The first group is the credential.
var formats = []struct {
	hint    string
	pattern *regexp.Regexp
}{
	{"eyJ", regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`)},
	{"PRIVATE KEY-----", regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([A-Za-z0-9+/=\s]*[A-Za-z0-9+/=])`)},
	{"://", regexp.MustCompile(`://[^\s/:@"']*:([^\s/"\\]+)@`)},
	{"@tcp(", regexp.MustCompile(`\w:([^\s:/"\\]+)@tcp\(`)},
	{"curl ", regexp.MustCompile(`\bcurl [^\n|;&]*(?:-u|--user) ["']?[^\s:]+:([^\s"'\\]+)`)},
	{"Bearer ", regexp.MustCompile(`\bBearer ([\w.~+/-]{16,}=*|[\w.~+/-]*\d[\w.~+/-]*=*)`)},
	{"Basic ", regexp.MustCompile(`(?i:authorization)\W+Basic ([A-Za-z0-9+/]+=*)`)},
}

// assignment matches what follows a name: the separator, and a value in double
// quotes, in single quotes or in none.
var assignment = regexp.MustCompile(`^["']?([ \t]*(?:=>|[:=])[ \t]*|[ \t]+)(?:b?"((?:[^"\\\n]|\\.)*)"|b?'([^'\n]*)'|([^\s"'\\,;&{}\[\]|>][^\s"'\\,;&}\]]*))`)

// element matches what follows a name in XML: its text, or the value that a name element goes with.
var element = regexp.MustCompile(`^(?:</name>\s*<value)?>([^<>\n]+)</`)

// declared finds the credentials that text itself calls so, as a log line or a
// configuration file does.
func declared(text string) []span {
	var found []span
	for _, format := range formats {
		if !strings.Contains(text, format.hint) {
			continue
		}
		for _, m := range format.pattern.FindAllStringSubmatchIndex(text, -1) {
			if credential := text[m[2]:m[3]]; certain.of(credential) != unsaid {
				found = append(found, span{value{credential, certain}, m[2], m[3]})
			}
		}
	}
	if !strings.ContainsAny(text, ":= \t>") || !hasStem(text) {
		return found
	}
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && (inName(text[end]) || text[end] == '_' || text[end] == '.'); end++ {
		}
		if name := text[start:end]; hasStem(name) && placeOf(name).said != unsaid {
			if f := assigned(text, start, end, placeOf(name).said); f.said != unsaid {
				found = append(found, f)
			}
		}
	}
	return found
}

// prose are the names that may also begin a sentence, as in "Password incorrect".
var prose = regexp.MustCompile(`(?i)^(password|passphrase)s?$`)

// assigned is the value that is given to the name text[start:end]. Prose, such
// as "cannot read password: timeout", gives none.
func assigned(text string, start, end int, said certainty) span {
	if m := element.FindStringSubmatchIndex(text[end:]); m != nil {
		inner := text[end+m[2] : end+m[3]]
		return span{value{inner, said.of(inner)}, end + m[2], end + m[3]}
	}
	m := assignment.FindStringSubmatchIndex(text[end:])
	if m == nil {
		return span{}
	}
	const doubleQuoted, singleQuoted, bare = 4, 6, 8
	group := doubleQuoted
	for m[group] < 0 {
		group += 2
	}
	f := span{start: end + m[group], end: end + m[group+1]}
	f.text = text[f.start:f.end]
	before, after := strings.TrimRight(text[:start], " \t"), strings.TrimLeft(text[end+m[1]:], " \t\r;,")
	wholeLine := (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n')

	var given bool
	switch separator := text[end+m[2] : end+m[3]]; {
	case strings.TrimSpace(separator) == "":
		given = strings.HasPrefix(text[start:], "--") && !strings.HasPrefix(f.text, "-") ||
			said == certain && (group == singleQuoted || LooksRandom(f.text) || wholeLine && !prose.MatchString(text[start:end]))
	case group != bare || strings.Contains(separator, "="):
		given = true
	case separator == ":":
		given = said == certain // a struct that Go prints, but no image and its tag
	default:
		given = wholeLine || LooksRandom(f.text)
	}
	if given {
		f.said = said.of(f.text)
	}
	return f
}
