package graph

// Writer is one instance of an operator. The zero value is anybody else.
type Writer struct {
	Operator, Instance string
}

// Known reports whether the writer is an operator.
func (w Writer) Known() bool { return w.Operator != "" }

func (w Writer) String() string {
	if w.Instance == "" || w.Instance == w.Operator {
		return "operator " + w.Operator
	}
	return "operator " + w.Operator + " (pod " + w.Instance + ")"
}
