package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// certainty is how surely a name says that its value is a credential.
type certainty int

const (
	unsaid   certainty = iota
	possible           // only a value that looks random is one: DB_PASSWORD_PROD, but passwordPolicy
	likely             // it may also be the name of a Secret, or a path: tlsSecret, GOOGLE_CREDENTIALS
	certain
)

var (
	stems = []string{"pass", "pw", "secret", "token", "key", "cred", "auth"}
	// The patterns match a name whose words are in lower case, each after a space.
	nameWords    = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	qualifiers   = regexp.MustCompile(`( (value|b|base|encoded|plain|text|plaintext|string|data|hash))+$`)
	certainName  = regexp.MustCompile(`(passwords?|passwd|pass ?phrase|requirepass|masterauth|api ?key|secret ?access ?key|\w pwd| pw)$`)
	likelyName   = regexp.MustCompile(`(secrets?|tokens?|credentials?| creds| pass| pwd| authorization|access ?key ?id|api ?keys|` + keyKinds + ` ?key)$`)
	possibleName = regexp.MustCompile(`password|passwd| secret| token| auth$`)
	// reference is a name that says where a credential is, or what it is like.
	reference = regexp.MustCompile(` (names?|namespace|ref|key|file|path|dir|url|uri|endpoint|id|uid|version|type|image|env|var)$`)
)

const keyKinds = `(access|account|admin|app|auth|client|encryption|hmac|license|master|private|secret|session|shared|signing|ssh)`

// says is what a field, variable or flag of that name holds.
func says(name string) certainty {
	if !hasStem(name) {
		return unsaid
	}
	words := " " + strings.ToLower(strings.Join(nameWords.FindAllString(name, -1), " "))
	switch words = qualifiers.ReplaceAllString(words, ""); {
	case certainName.MatchString(words):
		return certain
	case likelyName.MatchString(words):
		return likely
	case possibleName.MatchString(words) && !reference.MatchString(words):
		return possible
	}
	return unsaid
}

func hasStem(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
}

var (
	// standIn is a switch, a reference to a variable, or a mask.
	standIn = regexp.MustCompile(`^((?i:true|false|yes|no|on|off|none|null|nil|auto|enabled|disabled|required|optional)|` +
		`\$\(\w+\)|\$\{[^}]*\}|\$[A-Z_]+|\{\{.*\}\}|%[svq]|\*+|<[\w -]+>|\[redacted[:0-9a-f]*\])?$`)
	location = regexp.MustCompile(`^(\.{0,2}|~)/[\w./-]*$|://`)
	// joinedWords is a passphrase, and too long for a setting.
	joinedWords = regexp.MustCompile(`^[a-z]{16,}$`)
	dnsName     = regexp.MustCompile(`^[a-z0-9]([a-z0-9./_-]*[a-z0-9])?$`)
)

// of weighs a name's certainty against the value that it has.
func (c certainty) of(text string) certainty {
	switch {
	case c == unsaid || standIn.MatchString(text):
		return unsaid
	case c == certain:
		return certain
	case len(text) < shortestNamed || location.MatchString(text) || c == possible && !LooksRandom(text) && !joinedWords.MatchString(text):
		return unsaid
	case dnsName.MatchString(text) || isWord(text):
		return likely
	}
	return certain
}

// IsCredential reports whether a name, or the text itself, says that text holds a credential.
func IsCredential(name, text string) bool {
	return says(name).of(text) != unsaid || len(declared(text)) > 0
}

// IsChoice reports whether text could be one of a few settings, whatever a name
// like that may suggest: token=expired.
func IsChoice(name, text string) bool { return says(name) != certain && isWord(text) }

// isWord reports whether text may well be a name or a state, too.
func isWord(text string) bool {
	const longest = 15
	return len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
}

// LooksRandom reports whether text is more like a password than a word, a path or an image.
func LooksRandom(text string) bool {
	const shortest = 8
	return len(text) >= shortest && strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsFunc(text, unicode.IsLetter) &&
		!strings.ContainsAny(text, " /:")
}

// isToken reports whether text could be a name, a label's value or an image.
func isToken(text string) bool {
	const longest = 512
	return len(text) <= longest && !strings.Contains(text, "://") && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !inName(byte(r)) && !strings.ContainsRune("._/:@", r)
	})
}

func inName(c byte) bool {
	return c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
