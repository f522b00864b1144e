package main

import (
	"go/ast"
	"go/parser"
	"go/types"
	"path/filepath"
	"strconv"
)

// This file says which of the project's own functions can fail a test that they are not given.
// Code under test often links an assertion library, as when a mock lives beside it. That alone must
// not make each call of that code a check.

// mayAssert says whether using a function or a variable may fail a test without being given one.
func (f *failures) mayAssert(object types.Object) bool {
	g := f.libraries
	path := pathOf(object)
	if !g.hasAssertions(path) {
		return false
	}
	if !g.packages[path].inProject() {
		return true
	}
	// An assertion that takes no test works only once the tests have given its library one.
	for library := range g.librariesUsedWithoutTest(path) {
		if f.importedForTests[library] {
			return true
		}
	}
	signature, ok := object.Type().Underlying().(*types.Signature)
	if !ok {
		return false
	}
	holdsTest := func(t types.Type) bool { return g.holdsTest(t, map[types.Type]bool{}) }
	return signature.Recv() != nil && holdsTest(signature.Recv().Type()) || takes(signature, holdsTest)
}

// holdsTest says whether a value has a test in it, or an object of an assertion library, as a
// testify suite does.
func (g *importGraph) holdsTest(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if named, ok := t.(*types.Named); ok && g.isAssertionLibrary(pathOf(named.Obj())) {
		return true
	}
	if isTestingT(t) || hasMethod(t, "T") {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i := 0; i < t.NumFields(); i++ {
			if g.holdsTest(t.Field(i).Type(), seen) {
				return true
			}
		}
	case interface{ Elem() types.Type }:
		return g.holdsTest(t.Elem(), seen)
	}
	return false
}

func (g *importGraph) isAssertionLibrary(path string) bool {
	return g.hasAssertions(path) && !g.packages[path].inProject()
}

// addImportedForTests adds an import of the tests to a set. For a package of the project that only
// the tests link, it adds that one's imports too.
func (g *importGraph) addImportedForTests(tests *testPackage, path string) {
	if tests.importedForTests[path] {
		return
	}
	tests.importedForTests[path] = true
	if g.packages[path].inProject() && !tests.linked[path] {
		for _, imported := range g.packages[path].Imports {
			g.addImportedForTests(tests, imported)
		}
	}
}

// librariesUsedWithoutTest gives the assertion libraries that a package of the project, or one that
// it imports, uses as Gomega's Expect is used.
func (g *importGraph) librariesUsedWithoutTest(path string) map[string]bool {
	if known, ok := g.usedWithoutTest[path]; ok {
		return known
	}
	pkg := g.packages[path]
	found := map[string]bool{}
	for _, imported := range pkg.Imports {
		if g.isAssertionLibrary(imported) {
			if g.usesWithoutTest(pkg, imported) {
				found[imported] = true
			}
		} else if g.hasAssertions(imported) {
			for library := range g.librariesUsedWithoutTest(imported) {
				found[library] = true
			}
		}
	}
	g.usedWithoutTest[path] = found
	return found
}

func (g *importGraph) usesWithoutTest(pkg listed, libraryPath string) bool {
	library, err := g.compiled.Import(libraryPath)
	if err != nil || len(pkg.CgoFiles) > 0 {
		return true
	}
	for _, name := range pkg.GoFiles {
		tree, err := parser.ParseFile(positions, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil || namesWithoutTest(tree, library) {
			return true
		}
	}
	return false
}

func namesWithoutTest(tree *ast.File, library *types.Package) (found bool) {
	qualifier := library.Name()
	for _, imported := range tree.Imports {
		if path, _ := strconv.Unquote(imported.Path.Value); path == library.Path() && imported.Name != nil {
			qualifier = imported.Name.Name
		}
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Name == qualifier {
				found = found || needsNoTest(library.Scope().Lookup(selector.Sel.Name))
			}
		}
		return !found
	})
	return found || qualifier == "."
}

// needsNoTest says whether a library's function, or a variable such as Gomega's Default, can be
// used without a test.
func needsNoTest(object types.Object) bool {
	switch object.(type) {
	case *types.Func, *types.Var:
		return !takes(object.Type(), isTestingT) && !takes(object.Type(), isTestingInterface)
	}
	return false
}
