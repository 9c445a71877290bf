package sites

// Habit is the one thing that the operator does unlike a plain and correct one.
type Habit string

// Habits of a broken operator.
const (
	DoesNothing        Habit = "does-nothing"
	ErrorsForEver      Habit = "errors-for-ever"
	ErrorsWhileReady   Habit = "errors-while-ready"
	WarnsWhileReady    Habit = "warns-while-ready"
	PhaseFailed        Habit = "phase-failed"
	Degraded           Habit = "degraded"
	StaysPending       Habit = "stays-pending"
	LateStageBreaks    Habit = "late-stage-breaks"
	IgnoresUpdates     Habit = "ignores-updates"
	IgnoresServiceType Habit = "ignores-service-type"
	KeepsRemovedLabels Habit = "keeps-removed-labels"
	// Forgetful has both of the two above.
	Forgetful            Habit = "forgetful"
	RollsOnRestart       Habit = "rolls-on-restart"
	RollsOnResync        Habit = "rolls-on-resync"
	NewPasswordOnRestart Habit = "new-password-on-restart"
	Spins                Habit = "spins"
	FeedsItself          Habit = "feeds-itself"
	LeaksClusterRole     Habit = "leaks-cluster-role"
	ManglesImage         Habit = "mangles-image"
	IgnoresDeletion      Habit = "ignores-deletion"
)

// Habits of a correct operator, which look like faults.
const (
	None           Habit = "none"
	Staged         Habit = "staged"
	SlowToStart    Habit = "slow-to-start"
	ErrorsAtFirst  Habit = "errors-at-first"
	RefusesUpdates Habit = "refuses-updates"
	SharedConfig   Habit = "shared-config"
	Heartbeat      Habit = "heartbeat"
	// AsksItsPods speaks a protocol of its own to them, which no stub does.
	AsksItsPods Habit = "asks-its-pods"
)
