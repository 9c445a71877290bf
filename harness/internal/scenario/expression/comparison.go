package expression

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

var comparisons = []string{
	operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
}

// Comparison is an expression that compares two values.
type Comparison struct {
	// Operator is as it is written, such as >=.
	Operator    string
	Left, Right *Program
}

// Comparison returns the two sides of the expression, or nil if it is no comparison.
func (p *Program) Comparison() *Comparison { return p.comparison }

func planComparison(env *cel.Env, whole *ast.AST) (*Comparison, error) {
	root := whole.Expr()
	if root.Kind() != ast.CallKind || !slices.Contains(comparisons, root.AsCall().FunctionName()) {
		return nil, nil
	}
	var sides []*Program
	for _, side := range root.AsCall().Args() {
		checked := ast.NewCheckedAST(ast.NewAST(side, whole.SourceInfo()), whole.TypeMap(), whole.ReferenceMap())
		program, err := env.PlanProgram(checked, cel.CostLimit(MaxCost))
		if err != nil {
			return nil, err
		}
		sides = append(sides, &Program{program: program})
	}
	operator, _ := operators.FindReverseBinaryOperator(root.AsCall().FunctionName())
	return &Comparison{Operator: operator, Left: sides[0], Right: sides[1]}, nil
}
