package main

import (
	"go/ast"
	"go/types"
	"strings"
)

// This file finds the wording of a command's help, which is no behaviour.

// helpFields has the fields that hold help, by the start of the import path of their library.
var helpFields = map[string]string{
	"flag":                       "Usage",
	"github.com/spf13/pflag":     "Usage Deprecated ShorthandDeprecated",
	"github.com/spf13/cobra":     "Short Long Example Deprecated Title",
	"github.com/urfave/cli":      "Usage UsageText ArgsUsage Description DefaultText Category Copyright",
	"github.com/peterbourgon/ff": "ShortUsage ShortHelp LongHelp Usage",
}

// helpParameters has the names that libraries of flags, and a project's own wrappers, give to help.
var helpParameters = map[string]bool{"usage": true, "usageMessage": true, "help": true}

// isHelpText says whether the node is in a text that becomes a command's help.
func (m mutator) isHelpText() bool {
	node := m.node
	if assignment, ok := node.(*ast.AssignStmt); ok && len(assignment.Lhs) == 1 {
		return m.isHelpField(assignment.Lhs[0])
	}
	for i := len(m.around) - 1; i >= 0; node, i = m.around[i], i-1 {
		switch parent := m.around[i].(type) {
		case *ast.KeyValueExpr:
			if parent.Value == node && m.isHelpField(parent.Key) {
				return true
			}
		case *ast.CallExpr:
			if m.isHelpArgument(parent, node) {
				return true
			}
		case *ast.AssignStmt:
			return len(parent.Lhs) == 1 && m.isHelpField(parent.Lhs[0])
		case ast.Stmt:
			return false
		}
	}
	return false
}

func (f *file) isHelpField(e ast.Expr) bool {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	name, ok := e.(*ast.Ident)
	if !ok {
		return false
	}
	field, ok := f.info.Uses[name].(*types.Var)
	// In the library itself, help is what the code is about.
	if !ok || !field.IsField() || field.Pkg() == f.pkg || !isBasic(field.Type(), types.IsString) {
		return false
	}
	path := field.Pkg().Path()
	for library, names := range helpFields {
		if path == library || strings.HasPrefix(path, library+"/") {
			return strings.Contains(" "+names+" ", " "+field.Name()+" ")
		}
	}
	return false
}

func (f *file) isHelpArgument(call *ast.CallExpr, argument ast.Node) bool {
	signature, ok := f.info.TypeOf(call.Fun).(*types.Signature)
	if !ok {
		return false
	}
	for i, given := range call.Args {
		if given == argument && i < signature.Params().Len() {
			parameter := signature.Params().At(i)
			return helpParameters[parameter.Name()] && isBasic(parameter.Type(), types.IsString)
		}
	}
	return false
}
