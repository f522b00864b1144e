// Command inspect answers noren's questions that need Go's type information.
//
//	inspect mutants|data|facts|checks|trace-probes|traces [go list flags] -- PACKAGES...
//
// It prints one JSON value. It uses only the standard library, so it builds wherever Go does.
package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// listed is what go list says of a package.
type listed struct {
	ImportPath, Dir, Export            string
	GoFiles, CgoFiles                  []string
	TestGoFiles, XTestGoFiles          []string
	Imports, TestImports, XTestImports []string
	ImportMap                          map[string]string
	DepOnly, Standard                  bool
	Module                             *struct {
		Path, Dir string
		Main      bool
	}
}

// file is one type-checked source file.
type file struct {
	path   string
	text   []byte
	syntax *ast.File
	pkg    *types.Package
	info   *types.Info
}

// edit puts text before and after a range of bytes. It never adds a line.
type edit struct {
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Before string `json:"before"`
	After  string `json:"after"`
}

const usage = "usage: inspect QUESTION [FLAGS] -- PACKAGES..."

var positions = token.NewFileSet()

// asked has the import paths of the packages that the question is about.
var asked = map[string]bool{}

// broken has those of them that do not compile.
var broken []string

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal(usage)
	}
	var flags, patterns []string
	for i, word := range os.Args {
		if word == "--" {
			flags, patterns = os.Args[2:i:i], os.Args[i+1:]
			break
		}
	}
	var answer any
	switch os.Args[1] {
	case "mutants":
		answer = findMutants(load(flags, patterns))
	case "data":
		answer = findAccesses(load(flags, patterns))
	case "facts":
		// No test links a package that does not compile, so the others' facts are whole without it.
		answer = findFacts(load(append(flags, "-e"), patterns))
	case "checks":
		answer = findChecks(flags, patterns)
	case "trace-probes":
		answer = findTraceProbes(flags, patterns)
	case "traces":
		answer = replayLogs(flags, patterns)
	default:
		log.Fatal(usage)
	}
	check(json.NewEncoder(os.Stdout).Encode(answer))
}

// list runs go list with its own options and the user's flags.
func list(options, flags, patterns []string) (packages []listed) {
	fields := "-json=ImportPath,Dir,Export,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles," +
		"Imports,TestImports,XTestImports,ImportMap,DepOnly,Standard,Module"
	arguments := append([]string{"list", fields}, options...)
	arguments = append(append(arguments, flags...), "--")
	isGiven := map[string]bool{}
	for _, pattern := range patterns {
		if !isGiven[pattern] {
			isGiven[pattern] = true
			arguments = append(arguments, pattern)
		}
	}
	command := exec.Command("go", arguments...)
	command.Stderr = os.Stderr
	listing, err := command.Output()
	check(err)
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var pkg listed
		check(decoder.Decode(&pkg))
		packages = append(packages, pkg)
	}
	return packages
}

func compiledImporter(exportOf func(path string) string) types.Importer {
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportOf(path))
	})
}

func load(flags, patterns []string) (files []*file) {
	exports := map[string]string{}
	compiled := compiledImporter(func(path string) string { return exports[path] })
	// Dependencies are listed before the packages that import them.
	for _, pkg := range list([]string{"-export", "-deps"}, flags, patterns) {
		exports[pkg.ImportPath] = pkg.Export
		// With -e, a package that does not compile is listed without its export data.
		if !pkg.DepOnly && pkg.Export != "" {
			asked[pkg.ImportPath] = true
			// The files that use cgo are left out, as their types are not all known.
			files = append(files, typeCheck(pkg, compiled)[:len(pkg.GoFiles)]...)
		} else if !pkg.DepOnly && len(pkg.GoFiles) > 0 {
			broken = append(broken, pkg.ImportPath)
		}
	}
	return files
}

func newInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Instances:  map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
}

type renamingImporter struct {
	types.Importer
	names map[string]string
}

func (r renamingImporter) Import(path string) (*types.Package, error) {
	if actual, ok := r.names[path]; ok {
		path = actual
	}
	return r.Importer.Import(path)
}

// typeCheck gives the files that use cgo last.
func typeCheck(pkg listed, compiled types.Importer) []*file {
	info := newInfo()
	var files []*file
	var trees []*ast.File
	for _, name := range append(pkg.GoFiles, pkg.CgoFiles...) {
		path := filepath.Join(pkg.Dir, name)
		text, err := os.ReadFile(path)
		check(err)
		tree, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution|parser.ParseComments)
		check(err)
		files, trees = append(files, &file{path: path, text: text, syntax: tree, info: info}), append(trees, tree)
	}
	// The package has just compiled, so any error here comes from faking cgo.
	config := types.Config{Importer: renamingImporter{compiled, pkg.ImportMap}, FakeImportC: true, Error: func(error) {}}
	checked, _ := config.Check(pkg.ImportPath, positions, trees, info)
	for _, f := range files {
		f.pkg = checked
	}
	return files
}

// at ignores //line comments.
func at(pos token.Pos) token.Position { return positions.PositionFor(pos, false) }

func (f *file) source(from, to token.Pos) string {
	return string(f.text[at(from).Offset:at(to).Offset])
}

func wrap(node ast.Node, before, after string) edit {
	return edit{at(node.Pos()).Offset, at(node.End()).Offset, before, after}
}

// walk visits each node in a function's body with the nodes around it, outermost first. It skips constants.
func (f *file) walk(visit func(node ast.Node, around []ast.Node)) {
	for _, declaration := range f.syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			f.walkBody(function, function.Body, visit)
		}
	}
}

func (f *file) walkBody(function ast.Node, body *ast.BlockStmt, visit func(node ast.Node, around []ast.Node)) {
	around := []ast.Node{function}
	ast.Inspect(body, func(node ast.Node) bool {
		if node == nil {
			around = around[:len(around)-1]
			return false
		}
		if expression, ok := node.(ast.Expr); ok && f.info.Types[expression].Value != nil {
			return false
		}
		visit(node, around)
		around = append(around, node)
		return true
	})
}

// statementOf gives the innermost statement at a node. Its start lies in the block that runs the node.
func statementOf(node ast.Node, around []ast.Node) ast.Node {
	for i := len(around) - 1; i >= 0; node, i = around[i], i-1 {
		switch node.(type) {
		case *ast.CaseClause, *ast.CommClause, *ast.BlockStmt:
		case ast.Stmt:
			if clause, ok := around[i].(*ast.CommClause); !ok || clause.Comm != node {
				return node
			}
		}
	}
	return node
}

// inList says whether a statement stands among others, and not in the header of one.
func inList(statement, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	case *ast.CommClause:
		return parent.Comm != statement
	}
	return false
}

// callee gives the function, method or built-in that a call names.
func (f *file) callee(call *ast.CallExpr) types.Object {
	switch function := call.Fun.(type) {
	case *ast.Ident:
		return f.info.Uses[function]
	case *ast.SelectorExpr:
		return f.info.Uses[function.Sel]
	}
	return nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
