package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// This file tells a condition on a table's row, such as `tt.wantErr`, from one on a result.

// variables is what the test code does with its variables and fields.
type variables struct {
	// ranging has the variables of range loops, and their copies.
	ranging map[types.Object]bool
	// written has what is assigned to, or has its address taken.
	written map[types.Object]bool
	// initializers has the values of the package's variables and constants. One with none has an empty list.
	initializers map[types.Object][]ast.Expr
}

func (p *testPackage) findVariables() {
	p.ranging, p.written = map[types.Object]bool{}, map[types.Object]bool{}
	p.initializers = map[types.Object][]ast.Expr{}
	p.inspect(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.RangeStmt:
			if name, ok := node.Value.(*ast.Ident); ok {
				p.ranging[p.info.Defs[name]] = true
			}
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				p.written[p.used(nameOf(target))] = true
				if node.Tok == token.DEFINE && len(node.Lhs) == len(node.Rhs) {
					if source, ok := node.Rhs[i].(*ast.Ident); ok && p.isRangeVariable(p.used(source)) {
						p.ranging[p.info.Defs[nameOf(target)]] = true
					}
				}
			}
		case *ast.IncDecStmt:
			p.written[p.used(nameOf(node.X))] = true
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				p.written[p.used(nameOf(node.X))] = true
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				if object := p.info.Defs[name]; isPackageLevel(object) {
					p.initializers[object] = append([]ast.Expr{}, node.Values...)
				}
			}
		}
	})
}

func isPackageLevel(object types.Object) bool {
	return object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

func (p *testPackage) isRangeVariable(object types.Object) bool {
	return object != nil && p.ranging[object]
}

// isAboutRow says whether a condition depends only on what a table's row is written with, so that
// no change to the project can turn it.
func (p *testPackage) isAboutRow(condition ast.Expr) bool {
	hasRowField, hasOther := false, false
	ast.Inspect(condition, func(node ast.Node) bool {
		if e, ok := node.(ast.Expr); ok && p.isRowField(e) {
			hasRowField = true
			return false
		}
		if name, ok := node.(*ast.Ident); ok {
			switch object := p.used(name).(type) {
			case *types.Nil, *types.Builtin:
			case *types.Const:
				// Another package's constant, such as runtime.GOOS, may differ in another build.
				hasOther = hasOther || object.Pkg() != nil && !inTestCode(object)
			default:
				hasOther = true
			}
		}
		return true
	})
	return hasRowField && !hasOther
}

func (p *testPackage) isRowField(e ast.Expr) bool {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	row, _ := selector.X.(*ast.Ident)
	field, isField := p.used(selector.Sel).(*types.Var)
	return isField && inTestCode(field) && !p.written[field] && p.isRangeVariable(p.used(row))
}
