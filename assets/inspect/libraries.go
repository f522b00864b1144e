package main

import (
	"go/types"
	"strings"
)

// This file says which types and packages can fail a test.

// importGraph has the packages that tests import, and all below them.
type importGraph struct {
	packages map[string]listed
	compiled types.Importer
	// assertions caches hasAssertions.
	assertions map[string]bool
	// usedWithoutTest caches librariesUsedWithoutTest.
	usedWithoutTest map[string]map[string]bool
	// panicking caches panickingFunctions, by import path.
	panicking map[string]map[string]bool
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(words) {
		set[word] = true
	}
	return set
}

// The methods of testing.T that never fail a test.
var harmlessMethods = setOf("Attr Chdir Cleanup Context Deadline Failed Helper Log Logf Name Output " +
	"Parallel Run Setenv Skip SkipNow Skipf Skipped TempDir")

func newImportGraph(packages []listed) *importGraph {
	graph := &importGraph{
		packages:        map[string]listed{},
		assertions:      map[string]bool{},
		usedWithoutTest: map[string]map[string]bool{},
		panicking:       map[string]map[string]bool{},
	}
	for _, pkg := range packages {
		graph.packages[pkg.ImportPath] = pkg
	}
	graph.compiled = compiledImporter(func(path string) string { return graph.packages[path].Export })
	return graph
}

// addLinked adds a package to a set, with all that its own code imports.
func (g *importGraph) addLinked(linked map[string]bool, path string) {
	if !linked[path] {
		linked[path] = true
		for _, imported := range g.packages[path].Imports {
			g.addLinked(linked, imported)
		}
	}
}

// isFailingMethod says whether a method has the name and the shape of one that fails a testing.T.
func isFailingMethod(method *types.Func) bool {
	signature := method.Type().(*types.Signature)
	if signature.Recv() == nil || signature.Results().Len() > 0 {
		return false
	}
	switch method.Name() {
	case "Error", "Errorf", "Fatal", "Fatalf":
		return signature.Variadic()
	case "Fail", "FailNow":
		return signature.Params().Len() == 0
	}
	return false
}

// isTestingInterface says whether a testing.T fits an interface, and can be failed through it.
func isTestingInterface(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	if !ok {
		return false
	}
	canFail := false
	for i := 0; i < methods.NumMethods(); i++ {
		if isFailingMethod(methods.Method(i)) {
			canFail = true
		} else if !harmlessMethods[methods.Method(i).Name()] {
			return false
		}
	}
	return canFail
}

// isTestingT says whether a value is a testing.T or stands for one. A logger has Errorf too, so
// it must also have a method that no logger has.
func isTestingT(t types.Type) bool {
	return t != nil && (hasMethod(t, "FailNow") || hasMethod(t, "Helper") && (hasMethod(t, "Errorf") || hasMethod(t, "Fatalf")))
}

func hasMethod(t types.Type, name string) bool {
	found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
	_, isMethod := found.(*types.Func)
	return isMethod
}

// takes says whether a function has a parameter of some kind.
func takes(function types.Type, isWanted func(types.Type) bool) bool {
	signature, ok := function.Underlying().(*types.Signature)
	for i := 0; ok && i < signature.Params().Len(); i++ {
		if isWanted(signature.Params().At(i).Type()) {
			return true
		}
	}
	return false
}

// hasAssertions says whether a call into a package may fail a test without being given one, as
// Gomega's Expect and the methods of a testify suite do.
func (g *importGraph) hasAssertions(path string) bool {
	if known, ok := g.assertions[path]; ok {
		return known
	}
	g.assertions[path] = false
	pkg := g.packages[path]
	if pkg.Standard || pkg.Module == nil {
		return false
	}
	// The project's own code may import testing, or take a logger that looks like a test.
	found := !pkg.inProject() && g.worksWithTests(pkg)
	for _, imported := range pkg.Imports {
		other := g.packages[imported].Module
		if !found && other != nil && (pkg.inProject() || other.Path == pkg.Module.Path) {
			found = g.hasAssertions(imported)
		}
	}
	g.assertions[path] = found
	return found
}

func (g *importGraph) worksWithTests(pkg listed) bool {
	for _, imported := range pkg.Imports {
		if imported == "testing" {
			return true
		}
	}
	checked, err := g.compiled.Import(pkg.ImportPath)
	if err != nil {
		return true
	}
	for _, name := range checked.Scope().Names() {
		declared := checked.Scope().Lookup(name)
		if declared.Exported() && (isTestingInterface(declared.Type()) || takes(declared.Type(), isTestingInterface)) {
			return true
		}
	}
	return false
}

func pathOf(object types.Object) string {
	if object == nil || object.Pkg() == nil {
		return ""
	}
	return object.Pkg().Path()
}

func isGinkgo(object types.Object) bool {
	return strings.HasPrefix(pathOf(object), "github.com/onsi/ginkgo")
}

// onlyRunsTests says whether a library's function gives tests their structure, and checks nothing.
// The recorder follows the tests that these frameworks start.
func onlyRunsTests(function *types.Func) bool {
	signature := function.Type().(*types.Signature)
	switch name := pathOf(function) + "." + function.Name(); {
	case isGinkgo(function):
		return !isNamedFailure(function) && function.Name() != "GinkgoT" && function.Name() != "GinkgoTB"
	case name == "github.com/stretchr/testify/suite.Run", name == "gopkg.in/check.v1.TestingT":
		return true
	case name == "testing/synctest.Test", name == "github.com/stretchr/testify/suite.T":
		return true
	default:
		return signature.Recv() != nil && harmlessMethods[function.Name()] && isTestingT(signature.Recv().Type())
	}
}

// isNamedFailure says whether a function of an assertion library fails a test on no condition.
func isNamedFailure(function *types.Func) bool {
	name := function.Name()
	return isFailingMethod(function) || name == "AbortSuite" ||
		strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Fail") && name != "Failed"
}
