package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// This file says where a probe changes nothing that a program does.

func (f *file) isConstant(e ast.Expr) bool {
	known := f.info.Types[e]
	return known.Value != nil || known.IsNil()
}

// hasKinds says whether values of a type can be nil, empty, signed and so on. An address that is
// held as a number must not meet a call, where the stack may move.
func hasKinds(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsBoolean|types.IsOrdered) != 0 && t.Kind() != types.Uintptr
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Signature, *types.Interface:
		return true
	}
	return false
}

// hasKnownKind is for a value whose kind its block already tells.
func (f *file) hasKnownKind(e ast.Expr) bool {
	switch e := unparenthesized(e).(type) {
	case *ast.FuncLit, *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.AND
	case *ast.BinaryExpr:
		return comparers[e.Op] != ""
	case *ast.Ident:
		_, isFunction := f.info.Uses[e].(*types.Func)
		return isFunction
	case *ast.SelectorExpr:
		_, isFunction := f.info.Uses[e.Sel].(*types.Func)
		return isFunction
	case *ast.IndexExpr:
		return f.hasKnownKind(e.X)
	case *ast.IndexListExpr:
		return true
	}
	return false
}

// canPass says whether a value can go through a generic function, or a variable, and stay as it is.
func (f *file) canPass(e ast.Expr) bool {
	return hasKinds(f.info.TypeOf(e)) && f.keepsType(e) && !f.isTextOfBytes(e)
}

// keepsType is false for what takes its type from where it is used: `1 << n`, or `a < b` as a named bool.
func (f *file) keepsType(e ast.Expr) bool {
	if isPlainBool(f.info.TypeOf(e)) {
		return true
	}
	switch e := unparenthesized(e).(type) {
	case *ast.UnaryExpr:
		return e.Op == token.ARROW || e.Op == token.AND || f.keepsType(e.X)
	case *ast.BinaryExpr:
		isTyped := func(operand ast.Expr) bool { return !f.isConstant(operand) && f.keepsType(operand) }
		switch e.Op {
		case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
			return false
		case token.SHL, token.SHR:
			return isTyped(e.X)
		}
		return isTyped(e.X) || isTyped(e.Y)
	case *ast.CallExpr:
		if builtin, ok := f.callee(e).(*types.Builtin); ok && (builtin.Name() == "min" || builtin.Name() == "max") {
			for _, argument := range e.Args {
				if !f.keepsType(argument) {
					return false
				}
			}
		}
	}
	return true
}

// The compiler spares the copy in `string(b) < s` and `switch string(b)`, and would not after a probe.
func (f *file) isTextOfBytes(e ast.Expr) bool {
	call, ok := unparenthesized(e).(*ast.CallExpr)
	return ok && f.info.Types[call.Fun].IsType() && isBasic(f.info.TypeOf(call), types.IsString)
}

// canRepeat says whether an expression can be written and evaluated once more.
func (f *file) canRepeat(e ast.Expr) bool {
	if f.isConstant(e) {
		return isOneLine(e)
	}
	switch e := e.(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return f.info.Selections[e] == nil && isOneLine(e)
	}
	return false
}

// mayBeOvertaken says whether a later call runs before an expression is evaluated. The compiler
// makes a statement's calls first and reads its variables afterwards. A probe is a call, and would
// read them early.
func (f *file) mayBeOvertaken(e ast.Expr, around []ast.Node) bool {
	if call, ok := unparenthesized(e).(*ast.CallExpr); ok && f.isRealCall(call) {
		return false
	}
	overtaken := false
	ast.Inspect(f.evaluatedTogether(e, around), func(node ast.Node) bool {
		if _, isLiteral := node.(*ast.FuncLit); isLiteral || node == nil {
			return false
		}
		overtaken = overtaken || (node.Pos() >= e.End() && f.hasEffect(node))
		return !overtaken
	})
	return overtaken
}

// evaluatedTogether gives the call, logical operand or statement that is finished before anything after it starts.
func (f *file) evaluatedTogether(node ast.Node, around []ast.Node) ast.Node {
	for i := len(around) - 1; i >= 0; i-- {
		switch parent := around[i].(type) {
		case *ast.CallExpr:
			if f.isRealCall(parent) {
				return parent
			}
		case *ast.BinaryExpr:
			if isLogical(parent) {
				return node
			}
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.CaseClause:
			return node
		case ast.Stmt:
			return parent
		}
		node = around[i]
	}
	return node
}

func (f *file) hasEffect(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.CallExpr:
		builtin, ok := f.callee(node).(*types.Builtin)
		isPure := ok && (builtin.Name() == "len" || builtin.Name() == "cap")
		return !isPure && !f.info.Types[node.Fun].IsType()
	}
	return false
}

// isRealCall is false for a conversion and for a built-in.
func (f *file) isRealCall(call *ast.CallExpr) bool {
	return f.info.Types[call.Fun].IsValue()
}

func isLogical(e *ast.BinaryExpr) bool { return e.Op == token.LAND || e.Op == token.LOR }

func isPlainBool(t types.Type) bool {
	return t == types.Typ[types.Bool] || t == types.Typ[types.UntypedBool]
}

func isBasic(t types.Type, class types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&class != 0
}

func unparenthesized(e ast.Expr) ast.Expr {
	for {
		inner, ok := e.(*ast.ParenExpr)
		if !ok {
			return e
		}
		e = inner.X
	}
}
