package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

// testPackage is the type-checked test code of one package, its external tests included.
type testPackage struct {
	path, dir string
	files     []*file
	info      *types.Info
	// linked has the package and all that it imports without its tests.
	linked map[string]bool
	// importedForTests has the imports of the test files, and of the project's packages that only they link.
	importedForTests map[string]bool
	overlay          overlay
	variables
}

// overlay is the file of `go build -overlay`.
type overlay struct{ Replace map[string]string }

func overlayIn(flags []string) (found overlay) {
	for _, flag := range flags {
		if path, ok := strings.CutPrefix(flag, "-overlay="); ok {
			text, err := os.ReadFile(path)
			check(err)
			check(json.Unmarshal(text, &found))
		}
	}
	return found
}

func (o overlay) actual(path string) string {
	if replacement := o.Replace[path]; replacement != "" {
		return replacement
	}
	return path
}

// loadTests type-checks the tests of some packages from their source, so no test is compiled for it.
// It leaves out a package that does not parse, or whose imports do not compile.
func loadTests(flags, patterns []string) (tested []*testPackage, libraries *importGraph) {
	var own []listed
	var imports []string
	for _, pkg := range list([]string{"-e"}, flags, patterns) {
		if pkg.inProject() && len(pkg.TestGoFiles)+len(pkg.XTestGoFiles) > 0 {
			own = append(own, pkg)
			imports = append(imports, pkg.allImports()...)
		}
	}
	if len(imports) == 0 {
		return nil, nil
	}
	libraries = newImportGraph(list([]string{"-e", "-export", "-deps"}, flags, imports))
	for _, pkg := range own {
		libraries.packages[pkg.ImportPath] = withExport(pkg, libraries.packages[pkg.ImportPath])
		if tests := typeCheckTests(pkg, libraries, overlayIn(flags)); tests != nil {
			tested = append(tested, tests)
		} else {
			broken = append(broken, pkg.ImportPath)
		}
	}
	return tested, libraries
}

func withExport(pkg, compiled listed) listed {
	pkg.Export = compiled.Export
	return pkg
}

func (pkg listed) inProject() bool { return pkg.Module != nil && pkg.Module.Main }

// allImports leaves out the package itself, which is read from its source.
func (pkg listed) allImports() (paths []string) {
	for _, imports := range [][]string{pkg.Imports, pkg.TestImports, pkg.XTestImports} {
		for _, path := range imports {
			if path != "C" && path != pkg.ImportPath {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// selfImporter gives external tests their package with its internal test files.
type selfImporter struct {
	types.Importer
	self *types.Package
}

func (s selfImporter) Import(path string) (*types.Package, error) {
	if path == s.self.Path() {
		return s.self, nil
	}
	return s.Importer.Import(path)
}

func typeCheckTests(pkg listed, libraries *importGraph, replaced overlay) *testPackage {
	for _, path := range pkg.allImports() {
		if path != "unsafe" && libraries.packages[path].Export == "" {
			return nil
		}
	}
	tests := &testPackage{path: pkg.ImportPath, dir: pkg.Dir, info: newInfo(), overlay: replaced, linked: map[string]bool{}}
	libraries.addLinked(tests.linked, pkg.ImportPath)
	tests.importedForTests = map[string]bool{}
	for _, imports := range [][]string{pkg.TestImports, pkg.XTestImports} {
		for _, path := range imports {
			libraries.addImportedForTests(tests, path)
		}
	}
	internal, internalParses := tests.parse(pkg.GoFiles, pkg.CgoFiles, pkg.TestGoFiles)
	external, externalParses := tests.parse(pkg.XTestGoFiles)
	if !internalParses || !externalParses {
		return nil
	}
	// A library that imports the package has other copies of its types, so errors are expected.
	// What they leave without a type counts as a check.
	config := types.Config{Importer: libraries.compiled, FakeImportC: true, Error: func(error) {}}
	self, _ := config.Check(pkg.ImportPath, positions, internal, tests.info)
	config.Importer = selfImporter{libraries.compiled, self}
	_, _ = config.Check(pkg.ImportPath+"_test", positions, external, tests.info)
	return tests
}

// parse keeps the test files among some files. Of the others, only the declarations are needed.
func (p *testPackage) parse(lists ...[]string) (trees []*ast.File, ok bool) {
	for _, names := range lists {
		for _, name := range names {
			path := filepath.Join(p.dir, name)
			text, err := os.ReadFile(p.overlay.actual(path))
			if err != nil {
				return nil, false
			}
			tree, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution|parser.ParseComments)
			if err != nil {
				return nil, false
			}
			trees = append(trees, tree)
			if strings.HasSuffix(name, "_test.go") {
				p.files = append(p.files, &file{path: path, text: text, syntax: tree, info: p.info})
				continue
			}
			for _, declaration := range tree.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
					function.Body.List = nil
				}
			}
		}
	}
	return trees, true
}

// inTestCode says whether a test file declares an object. No export data comes from one.
func inTestCode(object types.Object) bool {
	return object != nil && strings.HasSuffix(at(object.Pos()).Filename, "_test.go")
}
