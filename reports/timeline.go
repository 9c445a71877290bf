package reports

// Timeline is a run's history, cut down to what the HTML page draws. All times are
// seconds since the run began.
type Timeline struct {
	Seconds float64   `json:"seconds"`
	Steps   []Span    `json:"steps,omitempty"`
	Faults  []Span    `json:"faults,omitempty"`
	Lanes   []Lane    `json:"lanes,omitempty"`
	Logs    []LogLine `json:"logs,omitempty"`
	// Omitted says what was left out to keep it small.
	Omitted []string `json:"omitted,omitempty"`
}

// Span is a step, or the time for which a fault was in effect.
type Span struct {
	Name   string   `json:"name"`
	From   float64  `json:"from"`
	To     float64  `json:"to"`
	Failed bool     `json:"failed,omitempty"`
	Detail []string `json:"detail,omitempty"`
}

// Lane is what happened to one object, or what one operator did.
type Lane struct {
	// Name is Kind/name for an object.
	Name      string   `json:"name"`
	Namespace string   `json:"namespace,omitempty"`
	Operator  bool     `json:"operator,omitempty"`
	Moments   []Moment `json:"moments"`
}

// Moment is a change or a request, or several that were close together.
type Moment struct {
	At float64 `json:"at"`
	// Until and More are the time of the last, and how many followed the first.
	Until  float64  `json:"until,omitempty"`
	More   int      `json:"more,omitempty"`
	Title  string   `json:"title"`
	Detail []string `json:"detail,omitempty"`
	// Trouble marks a rejected request, a warning or an unasked exit.
	Trouble bool `json:"trouble,omitempty"`
	// State holds from here until the lane's next moment.
	State State `json:"state,omitempty"`
}

// State is how an object stands. It is empty for one that does not exist.
type State string

// The states.
const (
	StateExists  State = "exists" // it has no notion of readiness
	StateUnready State = "unready"
	StateReady   State = "ready"
)

// LogLine is a line of an operator's log.
type LogLine struct {
	At     float64 `json:"at"`
	Source string  `json:"source"`
	Text   string  `json:"text"`
}
