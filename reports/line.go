package reports

import "github.com/seatrial/seatrial/reports/internal/plain"

// Line returns text as one line that neither a terminal nor a CI runner takes for a command.
func Line(text string) string { return plain.Log(plain.Line(text)) }
