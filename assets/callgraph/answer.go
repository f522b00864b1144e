package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// position is a line and a column.
type position [2]int

type answer struct {
	Whole     bool        `json:"whole"`
	Files     []file      `json:"files"`
	Functions []*function `json:"functions"`

	positions *token.FileSet
	// All instances of a generic function, and its copies in test builds, have one body.
	byBody map[token.Position]int
}

type file struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// function has no body if it is a library's. Its calls then lead back into the project.
type function struct {
	Name  string `json:"name"`
	Body  *body  `json:"body,omitempty"`
	Calls []call `json:"calls,omitempty"`
}

type body struct {
	File  int      `json:"file"`
	Start position `json:"start"`
	End   position `json:"end"`
}

type call struct {
	To int      `json:"to"`
	At position `json:"at"`
}

func newAnswer(positions *token.FileSet, loaded []*packages.Package) *answer {
	a := &answer{Whole: true, Files: []file{}, Functions: []*function{}, positions: positions, byBody: map[token.Position]int{}}
	seen := map[string]bool{}
	packages.Visit(loaded, nil, func(pkg *packages.Package) {
		if pkg.Module == nil || !pkg.Module.Main {
			return
		}
		for _, tree := range pkg.Syntax {
			// For cgo's output, a //line comment names the user's file.
			path := positions.Position(tree.Package).Filename
			if text, err := os.ReadFile(path); err == nil && !seen[path] {
				seen[path] = true
				a.Files = append(a.Files, file{path, fmt.Sprintf("%x", sha256.Sum256(text))})
				a.addFunctions(tree)
			}
		}
	})
	return a
}

// addFunctions goes by the text, so it also lists those that no call is known to reach.
func (a *answer) addFunctions(tree *ast.File) {
	for _, declaration := range tree.Decls {
		name := "a variable's value"
		ast.Inspect(declaration, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				name = nameOf(node)
				a.addFunction(name, node.Body)
			case *ast.FuncLit:
				a.addFunction("a func in "+name, node.Body)
			}
			return true
		})
	}
}

func (a *answer) addFunction(name string, block *ast.BlockStmt) {
	if block != nil {
		a.byBody[a.positions.Position(block.Pos())] = len(a.Functions)
		place := &body{len(a.Files) - 1, a.at(block.Pos()), a.at(block.End())}
		a.Functions = append(a.Functions, &function{Name: name, Body: place})
	}
}

func nameOf(declaration *ast.FuncDecl) string {
	if declaration.Recv == nil || len(declaration.Recv.List) == 0 {
		return declaration.Name.Name
	}
	receiver := declaration.Recv.List[0].Type
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	return types.ExprString(receiver) + "." + declaration.Name.Name
}

func (a *answer) at(pos token.Pos) position {
	place := a.positions.Position(pos)
	return position{place.Line, place.Column}
}

// tidy makes the order of the calls that of the text, whatever order the maps gave them in.
func (a *answer) tidy() {
	for _, f := range a.Functions {
		slices.SortFunc(f.Calls, func(x, y call) int {
			return cmp.Or(slices.Compare(x.At[:], y.At[:]), cmp.Compare(a.Functions[x.To].Name, a.Functions[y.To].Name), x.To-y.To)
		})
		f.Calls = slices.Compact(f.Calls)
	}
}
