package yamltree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheValueLimitIsForEachDocument(t *testing.T) {
	half := strings.Repeat("0,", MaxValues/2)
	documents, err := Parse("a.yaml", []byte(strings.Repeat("---\ntext: '"+half+"'\n", 3)))
	require.NoError(t, err)
	assert.Len(t, documents, 3)

	for name, text := range map[string]string{"a.yaml": "a: b\n---\n[" + half + half + "0,0]", "a.json": "{}\n[" + half + half + "0,0]"} {
		_, err = Parse(name, []byte(text))
		assert.ErrorIs(t, err, ErrLimit)
		assert.ErrorContains(t, err, name+":2:1: this document has more")
	}
}

func TestASlipInALaterDocumentIsPlaced(t *testing.T) {
	for _, second := range []string{"c: d", "c: *shared"} {
		_, err := Parse("a.yaml", []byte("a: &shared b\n---\n"+second+"\n---\ne:\n  f: g\n\th: i\nj: k\n"))
		assert.ErrorContains(t, err, "a.yaml:7:1: a tab indents this line")
	}
}

func TestAnAliasIsTheLatestAnchorOfItsName(t *testing.T) {
	documents, err := Parse("a.yaml", []byte("[&a [&a inner], *a, &a {k: v}, *a]"))
	require.NoError(t, err)
	assert.Equal(t, `[["inner"],"inner",{"k":"v"},{"k":"v"}]`, Text(documents[0].Value(Core)))
}
