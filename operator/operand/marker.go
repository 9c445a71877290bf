package operand

import (
	"os"
	"path/filepath"
)

// DataDir is where an operand's volume is mounted.
const DataDir = "/data"

// WriteMarker leaves text in dir. It does not create dir: a marker that is not
// on a volume would prove nothing.
func WriteMarker(dir, text string) error {
	return os.WriteFile(filepath.Join(dir, "marker"), []byte(text), 0o600)
}

// ReadMarker returns what WriteMarker left in dir.
func ReadMarker(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, "marker"))
	return string(text), err
}
