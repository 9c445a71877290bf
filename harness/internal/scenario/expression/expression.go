// Package expression is the one CEL environment of scenarios: the same
// functions and the same limits wherever an expression may stand.
package expression

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/utils/lru"
)

// MaxCost bounds one evaluation, in units of about one operation. It is the
// limit that Kubernetes puts on a rule in a CRD.
const MaxCost = 1_000_000

// ErrCost is the error of an expression that needs more than MaxCost.
var ErrCost = fmt.Errorf("the expression is over the CEL cost limit of %d", MaxCost)

var base = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Encoders(), ext.Bindings(),
		ext.TwoVarComprehensions(), library.Quantity(),
	)
})

// Every run of a scenario compiles the same expressions, several times over.
var compiled = lru.New(4096)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	ast        *cel.Ast
	program    cel.Program
	comparison *Comparison
}

// Compile checks source, in which names are variables of any type.
func Compile(source string, names ...string) (*Program, error) {
	key := [2]string{source, strings.Join(names, ",")}
	if known, ok := compiled.Get(key); ok {
		return known.(*Program), nil
	}
	env, err := environment(names)
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, firstIssue(issues, names)
	}
	if cost, err := env.EstimateCost(ast, unknownSizes{}); err == nil && cost.Max > MaxCost && cost.Max < unbounded {
		return nil, ErrCost
	}
	program, err := env.Program(ast, cel.CostLimit(MaxCost))
	if err != nil {
		return nil, err
	}
	p := &Program{ast: ast, program: program}
	if p.comparison, err = planComparison(env, ast.NativeRep()); err != nil {
		return nil, err
	}
	compiled.Add(key, p)
	return p, nil
}

// CompileBool is Compile for an expression that must give true or false.
func CompileBool(source string, names ...string) (*Program, error) {
	p, err := Compile(source, names...)
	if err != nil {
		return nil, err
	}
	if t := p.ast.OutputType(); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
		return nil, fmt.Errorf("the expression gives %s, not true or false", t)
	}
	return p, nil
}

// Eval returns the expression's value as JSON data: nil, a bool, a float64, a
// string, or a []any or map[string]any of those.
func (p *Program) Eval(input map[string]any) (any, error) {
	out, err := p.eval(input)
	if err != nil {
		return nil, err
	}
	value, err := out.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return nil, fmt.Errorf("the result is not JSON: %w", err)
	}
	return value.(*structpb.Value).AsInterface(), nil
}

// Holds reports whether the expression gives true.
func (p *Program) Holds(input map[string]any) (bool, error) {
	out, err := p.eval(input)
	if err != nil {
		return false, err
	}
	holds, ok := out.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the expression gives %s, not true or false", out.Type().TypeName())
	}
	return bool(holds), nil
}

func (p *Program) eval(input map[string]any) (ref.Val, error) {
	out, _, err := p.program.Eval(input)
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		return nil, ErrCost
	}
	return out, err
}

func environment(names []string) (*cel.Env, error) {
	env, err := base()
	if err != nil {
		return nil, err
	}
	var variables []cel.EnvOption
	for _, name := range names {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	return env.Extend(variables...)
}

// firstIssue keeps to one line; what follows a first issue is mostly its echo.
func firstIssue(issues *cel.Issues, names []string) error {
	issue := issues.Errors()[0]
	message := strings.TrimSuffix(issue.Message, " (in container '')")
	if issue.Location.Line() > 0 {
		message += fmt.Sprintf(" (at %d:%d of the expression)", issue.Location.Line(), issue.Location.Column()+1)
	}
	if strings.HasPrefix(message, "undeclared reference") {
		message += "; the names here are " + strings.Join(names, ", ")
	}
	return errors.New(message)
}

// unbounded is below any estimate that depends on the size of an input.
const unbounded = 1 << 52

// unknownSizes estimates from the expression's own literals alone.
type unknownSizes struct{}

func (unknownSizes) EstimateSize(checker.AstNode) *checker.SizeEstimate { return nil }

func (unknownSizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
