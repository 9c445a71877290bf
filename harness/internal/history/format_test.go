package history

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Users keep histories, so the samples are only ever added to.
func TestVersion1IsReadWithoutLoss(t *testing.T) {
	readsWhole(t, "testdata/v1.jsonl", func(record Record) {
		// What the migration adds is not in the sample.
		if step := record.Step; step != nil {
			assert.Equal(t, step.Verb == "expect", step.Traits.Has(Reads), step.Verb)
			step.Traits = nil
		}
		if fault := record.Fault; fault != nil {
			assert.Equal(t, Traits{Kills}, fault.Traits)
			fault.Traits = nil
		}
	})
}

func TestVersion2IsReadWithoutLoss(t *testing.T) { readsWhole(t, "testdata/v2.jsonl", func(Record) {}) }

func readsWhole(t *testing.T, sample string, undoMigration func(Record)) {
	text, err := os.ReadFile(sample)
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for record, err := range Read(sample) {
		require.NoError(t, err)
		undoMigration(record)
		written, err := json.Marshal(record)
		require.NoError(t, err)
		assert.JSONEq(t, lines[0], string(written))
		lines = lines[1:]
	}
	assert.Empty(t, lines)
}
