package main

import (
	"go/ast"
	"go/types"
)

// This file says whether test code reads anything of the project. A test that runs no block may
// still check a constant, an embedded file or a struct's tags.

func (f *failures) isProjects(object types.Object) bool {
	return object != nil && !inTestCode(object) && f.libraries.packages[pathOf(object)].inProject()
}

// readsProject looks at one node, and not at those below it.
func (f *failures) readsProject(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.Ident:
		return f.isProjectValue(f.used(node), map[types.Object]bool{})
	case *ast.CallExpr:
		// Reflection sees a type's fields and tags. A message of the test's own shows only the value.
		callee := f.used(nameOf(node.Fun))
		_, isBuiltin := callee.(*types.Builtin)
		if f.info.Types[node.Fun].IsType() && !types.IsInterface(f.info.TypeOf(node.Fun)) {
			return false
		}
		if pathOf(callee) == "testing" || isBuiltin && pathOf(callee) != "unsafe" {
			return false
		}
		if instance, ok := node.Fun.(*ast.IndexExpr); ok && f.hasProjectType(instance.Index) {
			return true
		}
		return f.hasProjectType(node.Args...)
	case *ast.ValueSpec:
		return node.Type != nil && len(node.Values) > 0 && (f.hasProjectType(node.Type) || f.hasProjectType(node.Values...))
	case *ast.TypeAssertExpr:
		return f.hasProjectType(node.Type)
	case *ast.CompositeLit:
		// An element may become an interface's value.
		for _, element := range node.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				element = pair.Value
			}
			if f.hasProjectType(element) && !f.hasProjectType(node) {
				return true
			}
		}
	case *ast.AssignStmt:
		return f.hasProjectType(node.Rhs...) && !f.hasProjectType(node.Lhs...)
	}
	return false
}

// isProjectValue is true for the project's constants, variables and functions, and for a test
// file's own that may be made from those.
func (f *failures) isProjectValue(object types.Object, seen map[types.Object]bool) bool {
	if _, isType := object.(*types.TypeName); isType || object == nil || seen[object] {
		return false
	}
	seen[object] = true
	values, isOwn := f.initializers[object]
	if !isOwn {
		_, isFunction := object.(*types.Func)
		return f.isProjects(object) && (isFunction || isPackageLevel(object))
	}
	_, isVariable := object.(*types.Var)
	found := isVariable && (len(values) == 0 || f.written[object])
	for _, value := range values {
		ast.Inspect(value, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok {
				used := f.used(name)
				found = found || f.isProjects(used) || f.declared[used] != nil || f.isProjectValue(used, seen)
			}
			return !found
		})
	}
	return found
}

func (f *failures) hasProjectType(expressions ...ast.Expr) bool {
	for _, e := range expressions {
		if e != nil && f.involvesProject(f.info.TypeOf(e), map[types.Type]bool{}) {
			return true
		}
	}
	return false
}

func (f *failures) involvesProject(t types.Type, seen map[types.Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok && !inTestCode(named.Obj()) {
		return f.isProjects(named.Obj())
	}
	switch t := t.Underlying().(type) {
	case *types.Map:
		return f.involvesProject(t.Key(), seen) || f.involvesProject(t.Elem(), seen)
	case interface{ Elem() types.Type }:
		return f.involvesProject(t.Elem(), seen)
	case *types.Struct:
		for i := 0; i < t.NumFields(); i++ {
			if f.involvesProject(t.Field(i).Type(), seen) {
				return true
			}
		}
	}
	return false
}
