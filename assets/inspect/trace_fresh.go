package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// freshVariables knows the local variables that only ever refer to memory which their function
// allocated. No caller can notice a write to that.
type freshVariables struct {
	*file
	// values has all that is assigned to each such variable.
	values map[types.Object][]ast.Expr
}

func findFreshVariables(f *file) freshVariables {
	fresh := freshVariables{file: f, values: map[types.Object][]ast.Expr{}}
	f.walkFile(func(node ast.Node, _ []ast.Node) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, name := range node.Names {
				fresh.assign(name, valueAt(i, len(node.Names), node.Values))
			}
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				if name, ok := target.(*ast.Ident); ok {
					fresh.assign(name, valueAt(i, len(node.Lhs), node.Rhs))
				}
			}
		}
	})
	for changed := true; changed; {
		changed = false
		for variable, values := range fresh.values {
			for _, value := range values {
				if !fresh.isFresh(value) {
					delete(fresh.values, variable)
					changed = true
				}
			}
		}
	}
	return fresh
}

// valueAt gives nil for a zero value, and the one expression for several results.
func valueAt(i, targets int, values []ast.Expr) ast.Expr {
	switch len(values) {
	case 0:
		return nil
	case targets:
		return values[i]
	}
	return values[0]
}

// assign leaves out parameters, which no assignment declares.
func (v freshVariables) assign(name *ast.Ident, value ast.Expr) {
	variable := v.info.ObjectOf(name)
	_, isKnown := v.values[variable]
	if isKnown || v.info.Defs[name] != nil && !isPackageLevel(variable) {
		v.values[variable] = append(v.values[variable], value)
	}
}

func (v freshVariables) isFresh(e ast.Expr) bool {
	if e == nil || v.isConstant(e) {
		return true
	}
	switch e := unparenthesized(e).(type) {
	case *ast.CompositeLit, *ast.FuncLit:
		return true
	case *ast.Ident:
		_, isFresh := v.values[v.info.ObjectOf(e)]
		return isFresh || !hasReferences(v.info.TypeOf(e))
	case *ast.UnaryExpr:
		_, isLiteral := e.X.(*ast.CompositeLit)
		root, references := v.rootOf(e.X)
		_, isFresh := v.values[root]
		return e.Op == token.AND && (isLiteral || isFresh && references == 0)
	case *ast.SliceExpr:
		if isKind[*types.Array](v.info.TypeOf(e.X)) {
			return v.isFresh(&ast.UnaryExpr{Op: token.AND, X: e.X})
		}
		return v.isFresh(e.X)
	case *ast.CallExpr:
		return v.givesFresh(e)
	}
	return !hasReferences(v.info.TypeOf(e))
}

func (v freshVariables) givesFresh(call *ast.CallExpr) bool {
	operands := v.operandsOf(call)
	switch callee := v.callee(call).(type) {
	case *types.Builtin:
		return callee.Name() != "append" || v.isFresh(call.Args[0])
	case *types.Func:
		if behaviourOf(callee) == changesWorld {
			return !hasReferences(v.info.TypeOf(call))
		}
	default:
		if !v.info.Types[call.Fun].IsType() {
			return !hasReferences(v.info.TypeOf(call))
		}
	}
	for _, operand := range operands {
		if !v.isFresh(operand) {
			return false
		}
	}
	return true
}

func isDeclaredIn(variable types.Object, code ast.Node) bool {
	return variable != nil && code.Pos() <= variable.Pos() && variable.Pos() < code.End()
}

// isPrivate says whether the target of an assignment belongs to one call of a function.
func (v freshVariables) isPrivate(target ast.Expr, function ast.Node) bool {
	if name, ok := target.(*ast.Ident); ok && (name.Name == "_" || v.info.ObjectOf(name) == nil) {
		return true
	}
	root, references := v.rootOf(target)
	if !isDeclaredIn(root, function) {
		return false
	}
	_, isFresh := v.values[root]
	holdsOthers := isKind[*types.Struct](root.Type()) || isKind[*types.Array](root.Type())
	return references == 0 || references == 1 && isFresh && !holdsOthers
}

// refersToFresh says whether what an operand refers to belongs to one call of a function.
func (v freshVariables) refersToFresh(operand ast.Expr, function ast.Node) bool {
	isOwn := true
	ast.Inspect(operand, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok {
			variable := v.info.ObjectOf(name)
			_, isFresh := v.values[variable]
			isOwn = isOwn && (!isFresh || isDeclaredIn(variable, function))
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral
	})
	return isOwn && v.isFresh(operand)
}
