package main

import (
	"go/ast"
	"go/parser"
	"go/types"
	"path/filepath"
	"strings"
)

// This file finds the checks that work by a panic, and not through a testing.T.

// isPanickingHelper says whether a function of a package that only the tests import panics on
// purpose. In the code under test, a panic is a crash.
func (f *failures) isPanickingHelper(callee *types.Func) bool {
	pkg := f.libraries.packages[pathOf(callee)]
	if pkg.Standard || f.linked[pkg.ImportPath] || callee.Type().(*types.Signature).Recv() != nil {
		return false
	}
	if f.libraries.panicking[pkg.ImportPath] == nil {
		f.libraries.panicking[pkg.ImportPath] = panickingFunctions(pkg)
	}
	return f.libraries.panicking[pkg.ImportPath][callee.Name()]
}

// panickingFunctions gives the functions that call panic, or another of them.
func panickingFunctions(pkg listed) map[string]bool {
	callers := map[string][]string{}
	for _, name := range pkg.GoFiles {
		tree, err := parser.ParseFile(positions, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, declaration := range tree.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil {
				for _, callee := range calledNames(function) {
					callers[callee] = append(callers[callee], function.Name.Name)
				}
			}
		}
	}
	found := map[string]bool{}
	for waiting := callers["panic"]; len(waiting) > 0; waiting = waiting[1:] {
		if name := waiting[0]; !found[name] {
			found[name] = true
			waiting = append(waiting, callers[name]...)
		}
	}
	return found
}

// calledNames gives the unqualified names that some code calls.
func calledNames(code ast.Node) (names []string) {
	ast.Inspect(code, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			if name, ok := call.Fun.(*ast.Ident); ok {
				names = append(names, name.Name)
			}
		}
		return true
	})
	return names
}

// recovers says whether a deferred call of test code stops a panic.
func (f *failures) recovers(deferred *ast.CallExpr) bool {
	var code ast.Node = deferred.Fun
	if declared := f.declared[f.used(nameOf(deferred.Fun))]; declared != nil {
		code = declared.body
	}
	for _, name := range calledNames(code) {
		if name == "recover" {
			return true
		}
	}
	return false
}

// isOnlyThereToFail says whether an expression whose value is dropped has no use but to panic or
// to break the build: a type assertion, a conversion to an interface, or by Go's convention a Must.
func (f *failures) isOnlyThereToFail(dropped ast.Expr) bool {
	switch e := unparenthesized(dropped).(type) {
	case *ast.TypeAssertExpr:
		return true
	case *ast.CallExpr:
		if target := f.info.Types[e.Fun]; target.IsType() {
			return types.IsInterface(target.Type)
		}
		name := nameOf(e.Fun)
		return name != nil && strings.HasPrefix(name.Name, "Must") && f.declared[f.used(name)] == nil
	}
	return false
}
