package expression

import (
	"slices"

	"github.com/google/cel-go/common/ast"
)

// Uses reports whether the expression reads the variable name.
func (p *Program) Uses(name string) bool { return len(p.reads(name)) > 0 }

// Fields returns the paths that the expression reads below the variable name,
// such as [status, phase] for self.status.phase. A field that is only tested
// with has() is left out.
func (p *Program) Fields(name string) [][]string {
	var fields [][]string
	for _, expr := range p.reads(name) {
		var path []string
		for {
			parent, ok := expr.Parent()
			if !ok || parent.Kind() != ast.SelectKind || parent.AsSelect().IsTestOnly() {
				break
			}
			path, expr = append(path, parent.AsSelect().FieldName()), parent
		}
		if len(path) > 0 && !slices.ContainsFunc(fields, func(f []string) bool { return slices.Equal(f, path) }) {
			fields = append(fields, path)
		}
	}
	return fields
}

func (p *Program) reads(name string) []ast.NavigableExpr {
	return ast.MatchDescendants(ast.NavigateAST(p.ast.NativeRep()), func(expr ast.NavigableExpr) bool {
		return expr.Kind() == ast.IdentKind && expr.AsIdent() == name && !shadowed(expr, name)
	})
}

// shadowed reports whether a macro around expr binds name, as in items.all(self, ...).
func shadowed(expr ast.NavigableExpr, name string) bool {
	for {
		parent, ok := expr.Parent()
		if !ok {
			return false
		}
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			outside := expr.ID() == loop.IterRange().ID() || expr.ID() == loop.AccuInit().ID()
			if !outside && slices.Contains([]string{loop.IterVar(), loop.IterVar2(), loop.AccuVar()}, name) {
				return true
			}
		}
		expr = parent
	}
}
