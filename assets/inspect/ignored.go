package main

import (
	"go/ast"
	"go/types"
	"strings"
)

// This file finds what nobody would assert on.

const ignoreMark = "//noren:ignore"

// ignoredCode gives the declarations and statements with a mark on their first line, or in the comment above it.
func (f *file) ignoredCode() (ignored []ast.Node) {
	marked := map[int]bool{}
	for _, group := range f.syntax.Comments {
		for _, comment := range group.List {
			if !strings.HasPrefix(comment.Text, ignoreMark) {
				continue
			}
			start := at(comment.Pos())
			if strings.TrimSpace(string(f.text[start.Offset-start.Column+1:start.Offset])) == "" {
				marked[at(group.End()).Line+1] = true
			} else {
				marked[start.Line] = true
			}
		}
	}
	ast.Inspect(f.syntax, func(node ast.Node) bool {
		switch node.(type) {
		case ast.Decl, *ast.ValueSpec, ast.Stmt, *ast.KeyValueExpr:
			if marked[at(node.Pos()).Line] {
				ignored = append(ignored, node)
			}
		}
		return len(marked) > 0
	})
	return ignored
}

func (m mutator) isIgnored() bool {
	for _, node := range m.ignored {
		if node.Pos() <= m.node.Pos() && m.node.End() <= node.End() {
			return true
		}
	}
	if m.isHelpText() {
		return true
	}
	for _, call := range m.callsAround() {
		switch m.nameOf(call) {
		case "panic":
			return true
		case "errors.New", "fmt.Errorf":
			// The wording of a message is no behaviour, but what it wraps is.
			if call.Args[0] == m.node && !strings.Contains(m.oneLine(m.node), "%w") {
				return true
			}
		case "make":
			// A capacity only saves time.
			_, isMap := m.info.TypeOf(call).Underlying().(*types.Map)
			if last := len(call.Args) - 1; (isMap || last == 2) && m.node.Pos() >= call.Args[last].Pos() {
				return true
			}
		}
	}
	return false
}

// callsAround gives the calls in whose arguments the node is, within its statement.
func (m mutator) callsAround() (calls []*ast.CallExpr) {
	for i := len(m.around) - 1; i >= 0; i-- {
		if _, ok := m.around[i].(ast.Expr); !ok {
			break
		}
		if call, ok := m.around[i].(*ast.CallExpr); ok && len(call.Args) > 0 {
			calls = append(calls, call)
		}
	}
	return calls
}

func (m mutator) callsServed() [][]string {
	groups := [][]string{}
	for _, call := range m.callsAround() {
		groups = append(groups, []string{m.nameOf(call)})
	}
	whole := m.statement
	if _, isBody := m.node.(*ast.BlockStmt); isBody {
		whole = m.node
	}
	if names, ok := m.onlyCalls(whole); ok && len(names) > 0 {
		groups = append(groups, names)
	}
	return groups
}

// onlyCalls gives the calls of a statement that does nothing else, and makes them under any conditions.
func (f *file) onlyCalls(node ast.Node) (names []string, ok bool) {
	var parts []ast.Stmt
	switch node := node.(type) {
	case *ast.ExprStmt:
		if call, ok := node.X.(*ast.CallExpr); ok {
			return []string{f.nameOf(call)}, true
		}
		return nil, false
	case *ast.DeferStmt:
		return []string{f.nameOf(node.Call)}, true
	case *ast.BlockStmt:
		parts = node.List
	case *ast.IfStmt:
		parts = []ast.Stmt{node.Body}
		if node.Else != nil {
			parts = append(parts, node.Else)
		}
	default:
		return nil, false
	}
	for _, part := range parts {
		more, ok := f.onlyCalls(part)
		if !ok {
			return nil, false
		}
		names = append(names, more...)
	}
	return names, true
}

// nameOf gives package.Type.Name, without the parts that do not apply. The file's own package has no name.
func (f *file) nameOf(call *ast.CallExpr) string {
	callee := f.callee(call)
	if callee == nil {
		return ""
	}
	name := callee.Name()
	if signature, ok := callee.Type().(*types.Signature); ok && signature.Recv() != nil {
		receiver := signature.Recv().Type()
		if pointer, ok := receiver.(*types.Pointer); ok {
			receiver = pointer.Elem()
		}
		if named, ok := receiver.(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	if callee.Pkg() != nil && callee.Pkg() != f.pkg {
		name = callee.Pkg().Name() + "." + name
	}
	return name
}
