package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// This file mutates the way through a function: its whole body, its jumps and its checks of errors.

// body makes a function return at once. It leaves alone a literal within a function.
func (m mutator) body(block *ast.BlockStmt) {
	if len(m.around) > 1 || len(block.List) == 0 {
		return
	}
	var signature *ast.FuncType
	switch function := m.around[0].(type) {
	case *ast.FuncDecl:
		signature = function.Type
	case *ast.FuncLit:
		signature = function.Type
	}
	var zeros []string
	returnsError := false
	if results := signature.Results; results != nil {
		for _, field := range results.List {
			if t := m.info.TypeOf(field.Type); t != nil && isError(t) {
				returnsError = true
			}
			if len(field.Names) == 0 {
				zeros = append(zeros, m.zeroOf(field.Type))
			}
		}
	}
	exit := strings.TrimSpace("return " + strings.Join(zeros, ", "))
	if m.oneLine(block.List[0]) == exit {
		return
	}
	m.statement = block.List[0]
	brace := at(block.Lbrace).Offset
	entry := onEntry(returnsError)
	m.add("body", block.Lbrace, block.Lbrace+1, "{ "+exit+";", entry,
		edit{brace, brace + 1, "", " if " + entry.on + " { " + exit + " };"})
}

func (f *file) zeroOf(written ast.Expr) string {
	t := f.info.TypeOf(written)
	if _, isGeneric := t.(*types.TypeParam); isGeneric || t == nil {
		return "*new(" + f.oneLine(written) + ")"
	}
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return f.oneLine(written) + "{}"
	}
	switch {
	case isBasic(t, types.IsBoolean):
		return "false"
	case isBasic(t, types.IsNumeric):
		return "0"
	case isBasic(t, types.IsString):
		return `""`
	}
	return "nil"
}

// jump swaps break and continue.
func (m mutator) jump(s *ast.BranchStmt) {
	other := map[token.Token]string{token.BREAK: "continue", token.CONTINUE: "break"}[s.Tok]
	if other == "" || s.Label != nil {
		return
	}
	for i := len(m.around) - 1; i >= 0; i-- {
		switch outer := m.around[i].(type) {
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return
		case *ast.ForStmt:
			// A function may end with a loop that has no way out.
			if outer.Cond == nil && s.Tok == token.CONTINUE {
				return
			}
		case *ast.RangeStmt:
		default:
			continue
		}
		m.add("jump", s.Pos(), s.End(), other, always, wrap(s, "{ if "+always.on+" { "+other+" }; ", " }"))
		return
	}
}

// errorCheck lets an error go by.
func (m mutator) errorCheck(condition ast.Expr) {
	e, ok := condition.(*ast.BinaryExpr)
	if !ok || e.Op != token.NEQ || !m.info.Types[e.Y].IsNil() || !isOneLine(e) {
		return
	}
	if m.info.TypeOf(e.X) == types.Universe.Lookup("error").Type() {
		// The switch is asked only when there is an error.
		p := always
		p.lacks = quoted(m.oneLine(e))
		m.at(e).add("error", e.Pos(), e.End(), "false && "+m.oneLine(e), p, wrap(e, "(", " && !"+p.on+")"))
	}
}
