package main

import (
	"go/ast"
	"go/token"
	"strconv"
)

// This file finds the code that can be mutated, and names it.

// function is a declared function, or a function literal in the value of a package variable.
type function struct {
	name string
	node ast.Node
	body *ast.BlockStmt
}

func (f *file) functions() (all []function) {
	for _, declaration := range f.syntax.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			if declaration.Body != nil {
				all = append(all, function{declaredName(declaration), declaration, declaration.Body})
			}
		case *ast.GenDecl:
			if declaration.Tok == token.VAR {
				all = append(all, f.literalsInVariables(declaration)...)
			}
		}
	}
	return all
}

// declaredName gives Name, or Type.Name for a method.
func declaredName(declaration *ast.FuncDecl) string {
	receiver := ""
	if declaration.Recv != nil && len(declaration.Recv.List) > 0 {
		ast.Inspect(declaration.Recv.List[0].Type, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok && receiver == "" {
				receiver = name.Name + "."
			}
			return receiver == ""
		})
	}
	return receiver + declaration.Name.Name
}

// literalsInVariables names a literal after its variable and the keys that lead to it, as rootCmd.RunE.
func (f *file) literalsInVariables(declaration *ast.GenDecl) (all []function) {
	repeats := map[string]int{}
	var search func(name string, value ast.Node)
	search = func(name string, value ast.Node) {
		ast.Inspect(value, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				repeats[name]++
				numbered := name
				if repeats[name] > 1 {
					numbered += ".func" + strconv.Itoa(repeats[name])
				}
				all = append(all, function{numbered, node, node.Body})
				return false
			case *ast.KeyValueExpr:
				if field, ok := node.Key.(*ast.Ident); ok {
					search(name+"."+field.Name, node.Value)
				} else {
					search(name+"["+f.oneLine(node.Key)+"]", node.Value)
				}
				return false
			}
			return true
		})
	}
	for _, spec := range declaration.Specs {
		variables := spec.(*ast.ValueSpec)
		for i, value := range variables.Values {
			search(variables.Names[i].Name, value)
		}
	}
	return all
}
