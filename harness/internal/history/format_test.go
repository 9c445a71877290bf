package history

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Users keep histories, so the sample is only ever added to.
func TestVersion1IsReadWithoutLoss(t *testing.T) {
	const sample = "testdata/v1.jsonl"
	text, err := os.ReadFile(sample)
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for record, err := range Read(sample) {
		require.NoError(t, err)
		// What the migration adds is not in the sample.
		if step := record.Step; step != nil {
			assert.Equal(t, step.Verb == "expect", step.Traits.Has(Reads), step.Verb)
			step.Traits = nil
		}
		if fault := record.Fault; fault != nil {
			assert.Equal(t, Traits{Kills}, fault.Traits)
			fault.Traits = nil
		}
		written, err := json.Marshal(record)
		require.NoError(t, err)
		assert.JSONEq(t, lines[0], string(written))
		lines = lines[1:]
	}
	assert.Empty(t, lines)
}
