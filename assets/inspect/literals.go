package main

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// This file mutates literals and the bounds of slices.

// literalsIn looks at the node's children, as the walk itself passes over constants.
func (m mutator) literalsIn(parent ast.Node) {
	ast.Inspect(parent, func(child ast.Node) bool {
		if e, ok := child.(ast.Expr); ok && child != parent && m.info.Types[e].Value != nil && m.mayVary(e, parent) {
			m.at(e).literal(e)
		}
		return child == parent
	})
}

// mayVary is false where Go needs a constant, and where another operator makes the same change.
func (m mutator) mayVary(e ast.Expr, parent ast.Node) bool {
	for _, outer := range m.around {
		if declaration, ok := outer.(*ast.GenDecl); ok && declaration.Tok != token.VAR {
			return false
		}
	}
	switch parent := parent.(type) {
	case *ast.ArrayType, *ast.SliceExpr, *ast.ReturnStmt:
		return false
	case *ast.KeyValueExpr:
		return parent.Key != e
	}
	return true
}

func (m mutator) literal(e ast.Expr) {
	value := m.info.Types[e].Value
	if name, ok := e.(*ast.Ident); ok && (name.Name == "true" || name.Name == "false") {
		other := map[string]string{"true": "false", "false": "true"}[name.Name]
		p := m.probeOfValue(e, other)
		m.add("boolean", e.Pos(), e.End(), other, p, negated(e, p.on))
		return
	}
	digits := e
	if negative, ok := e.(*ast.UnaryExpr); ok && negative.Op == token.SUB {
		digits = negative.X
	}
	literal, ok := digits.(*ast.BasicLit)
	kind := types.Default(m.info.TypeOf(e))
	if !ok || literal.Kind == token.CHAR || !m.canName(kind) {
		return
	}
	choose := func(operator, chooser, other string) {
		p := m.probeOfValue(e, other)
		before := types.TypeString(kind, m.qualifier) + "(" + chooser + "(" + p.on + ", " + other + ", "
		m.add(operator, e.Pos(), e.End(), other, p, wrap(e, before, "))"))
	}
	switch {
	case isBasic(kind, types.IsString) && constant.StringVal(value) == "":
		choose("string", "_norenString", `"mutant"`)
	case isBasic(kind, types.IsString):
		choose("string", "_norenString", `""`)
	case isBasic(kind, types.IsFloat):
		original, _ := constant.Float64Val(value)
		if original+1 != original {
			other := strconv.FormatFloat(original+1, 'g', -1, 64)
			// Written out, it must not turn a variable into an int.
			if literal.Kind == token.FLOAT && !strings.ContainsAny(other, ".e") {
				other += ".0"
			}
			choose("number", "_norenFloat", other)
		}
	case isBasic(kind, types.IsInteger):
		if original, fits := constant.Int64Val(constant.ToInt(value)); fits {
			choose("number", "_norenInteger", strconv.FormatInt(neighbour(original), 10))
		}
	}
}

// The largest value of a type has only ones, and no successor.
func neighbour(n int64) int64 {
	if n >= 127 && n&(n+1) == 0 {
		return n - 1
	}
	return n + 1
}

// canName says whether this file can write a type's name.
func (f *file) canName(t types.Type) bool {
	named, ok := t.(*types.Named)
	if !ok {
		_, isBasic := t.(*types.Basic)
		return isBasic
	}
	home := named.Obj().Pkg()
	for _, imported := range f.syntax.Imports {
		if home != nil && imported.Path.Value == strconv.Quote(home.Path()) {
			return named.Obj().Exported()
		}
	}
	return home == f.pkg
}

// bounds makes a slice one shorter, at either end.
func (m mutator) bounds(e *ast.SliceExpr) {
	move := func(bound ast.Expr, sign string) {
		if bound != nil && isOneLine(bound) && types.Default(m.info.TypeOf(bound)) == types.Typ[types.Int] {
			step := ")" + sign + "int(_norenInteger(" + always.on + ", 1, 0))"
			m.add("bound", bound.Pos(), bound.End(), m.oneLine(bound)+sign+"1", always, wrap(bound, "(", step))
		}
	}
	move(e.Low, "+")
	move(e.High, "-")
}
