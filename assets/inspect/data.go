package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

const (
	create = "create"
	read   = "read"
	update = "update"
	remove = "delete"
)

// access is one operation on a package-level variable or a field.
type access struct {
	// Data is "path.variable" or "path.Type.field".
	Data      string `json:"data"`
	Operation string `json:"operation"`
	Package   string `json:"package"`
	Function  string `json:"function"`
	Path      string `json:"path"`
	Line      int    `json:"line"`
	Statement [2]int `json:"statement"`
	// Fresh says that it makes a new value of the struct, and Implicit that it leaves this field zero.
	Fresh    bool `json:"fresh"`
	Implicit bool `json:"implicit"`
	Probe    edit `json:"probe"`
}

var mapMethods = map[string]string{
	"Load": read, "Range": read, "Delete": remove, "LoadAndDelete": remove, "CompareAndDelete": remove, "Clear": remove,
}

type finder struct {
	*file
	ours map[string]bool
}

func findAccesses(files []*file) any {
	ours, found := map[string]bool{}, []access{}
	for _, f := range files {
		ours[f.pkg.Path()] = true
	}
	for _, f := range files {
		d := finder{f, ours}
		f.walk(func(node ast.Node, around []ast.Node) {
			add := func(a access) {
				statement := at(statementOf(node, around).Pos())
				a.Package, a.Function, a.Path = f.pkg.Path(), functionName(around[0].(*ast.FuncDecl)), f.path
				a.Line, a.Statement = at(node.Pos()).Line, [2]int{statement.Line, statement.Column}
				a.Probe = f.probe(node, around, a.Operation != read)
				found = append(found, a)
			}
			expression, _ := node.(ast.Expr)
			if data := d.dataAt(expression); data != "" {
				if operation := d.operation(data, expression, around); operation != "" {
					add(access{Data: data, Operation: operation})
				}
			}
			for _, a := range d.creations(expression) {
				add(a)
			}
		})
	}
	return found
}

func functionName(function *ast.FuncDecl) string {
	name := function.Name.Name
	if function.Recv != nil {
		receiver, _, _ := strings.Cut(types.ExprString(function.Recv.List[0].Type), "[")
		name = strings.Trim(receiver, "(*)") + "." + name
	}
	return name
}

func pointedTo(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// named looks through pointers and aliases. It gives nil for a type without a name.
func named(t types.Type) *types.TypeName {
	for t != nil {
		switch it := pointedTo(t).(type) {
		case *types.Named:
			return it.Obj()
		case interface{ Rhs() types.Type }:
			t = it.Rhs()
		default:
			return nil
		}
	}
	return nil
}

func isFrom(object types.Object, path string) bool {
	return object != nil && object.Pkg() != nil && object.Pkg().Path() == path
}

func isLock(t types.Type) bool {
	name := named(t)
	return name != nil && isFrom(name, "sync") && name.Name() != "Map"
}

func (d finder) field(owner types.Type, field *types.Var) string {
	name := named(owner)
	if name == nil || name.Pkg() == nil || !d.ours[name.Pkg().Path()] || isLock(field.Type()) || field.Name() == "_" {
		return ""
	}
	return name.Pkg().Path() + "." + name.Name() + "." + field.Name()
}

// dataAt names the variable or field that an expression is, if it is one of the project's.
func (d finder) dataAt(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		v, ok := d.info.Uses[e].(*types.Var)
		if ok && v.Pkg() != nil && v.Parent() == v.Pkg().Scope() && d.ours[v.Pkg().Path()] && !isLock(v.Type()) {
			return v.Pkg().Path() + "." + v.Name()
		}
	case *ast.SelectorExpr:
		if selection := d.info.Selections[e]; selection != nil && selection.Kind() == types.FieldVal {
			// A promoted field belongs to the struct that declares it.
			owner, path := selection.Recv(), selection.Index()
			for _, index := range path[:len(path)-1] {
				owner = pointedTo(owner).Underlying().(*types.Struct).Field(index).Type()
			}
			return d.field(owner, selection.Obj().(*types.Var))
		}
	}
	return ""
}

// creations lists the fields of a struct that a literal or new makes.
func (d finder) creations(e ast.Expr) (found []access) {
	literal, isLiteral := e.(*ast.CompositeLit)
	if !isLiteral && d.builtin(e) != "new" || d.info.TypeOf(e) == nil {
		return nil
	}
	fields, ok := pointedTo(d.info.TypeOf(e)).Underlying().(*types.Struct)
	given := map[string]bool{}
	for i := 0; ok && isLiteral && i < len(literal.Elts); i++ {
		if pair, isPair := literal.Elts[i].(*ast.KeyValueExpr); isPair {
			given[types.ExprString(pair.Key)] = true
		} else {
			given[fields.Field(i).Name()] = true
		}
	}
	for i := 0; ok && i < fields.NumFields(); i++ {
		if data := d.field(d.info.TypeOf(e), fields.Field(i)); data != "" {
			found = append(found, access{Data: data, Operation: create, Fresh: true, Implicit: !given[fields.Field(i).Name()]})
		}
	}
	return found
}

func (d finder) builtin(e ast.Node) string {
	if call, ok := e.(*ast.CallExpr); ok {
		if callee, ok := d.callee(call).(*types.Builtin); ok {
			return callee.Name()
		}
	}
	return ""
}

// operation follows an expression outwards for as long as it is a part of the same data, and sees what is done with it.
func (d finder) operation(data string, e ast.Expr, around []ast.Node) string {
	whole := true
	for i := len(around) - 1; i > 0; e, i = around[i].(ast.Expr), i-1 {
		switch parent := around[i].(type) {
		case *ast.ParenExpr:
			continue
		case *ast.StarExpr:
			whole = false
			continue
		case *ast.IndexExpr, *ast.SliceExpr:
			if whole = false; parent.Pos() == e.Pos() {
				continue
			}
		case *ast.UnaryExpr:
			if parent.Op == token.AND {
				continue
			}
		case *ast.SelectorExpr:
			selection := d.info.Selections[parent]
			if selection != nil && selection.Kind() != types.FieldVal {
				return d.byMethod(selection.Obj(), around[i-1])
			}
			// Another package's variable is still whole. A field that is data in its own right is not this data.
			if d.dataAt(parent) == "" && (selection == nil || !isLock(selection.Type())) {
				whole = whole && selection == nil
				continue
			}
			if _, isStruct := d.info.TypeOf(e).Underlying().(*types.Struct); isStruct && whole {
				return ""
			}
		case *ast.CallExpr:
			if len(parent.Args) > 0 && parent.Args[0] == e {
				return d.byCall(data, parent, around[i-1])
			}
		case *ast.AssignStmt:
			return d.byAssignment(parent, e, whole)
		case *ast.IncDecStmt:
			return update
		case *ast.SendStmt:
			if parent.Chan == e {
				return update
			}
		case *ast.RangeStmt:
			if parent.X != e {
				return update
			}
		}
		break
	}
	return read
}

func (d finder) byMethod(method types.Object, use ast.Node) string {
	call, isCall := use.(*ast.CallExpr)
	switch {
	case isFrom(method, "sync") && !strings.Contains(method.(*types.Func).FullName(), "sync.Map"):
		return ""
	case isFrom(method, "sync") && mapMethods[method.Name()] != "":
		return mapMethods[method.Name()]
	case !isFrom(method, "sync") && !isFrom(method, "sync/atomic"), method.Name() == "Load":
		return read
	case isFrom(method, "sync/atomic") && isCall && len(call.Args) == 1 && d.info.Types[call.Args[0]].IsNil():
		return remove
	}
	return update
}

func (d finder) byCall(data string, call *ast.CallExpr, use ast.Node) string {
	switch callee := d.callee(call); d.builtin(call) {
	case "delete", "clear", "close":
		return remove
	case "copy":
		return update
	case "append":
		// The assignment already counts as the update.
		if assignment, ok := use.(*ast.AssignStmt); ok && d.dataAt(assignment.Lhs[0]) == data {
			return ""
		}
	default:
		if isFrom(callee, "sync/atomic") && callee.Parent() != nil && !strings.HasPrefix(callee.Name(), "Load") {
			return update
		}
	}
	return read
}

func (d finder) byAssignment(s *ast.AssignStmt, e ast.Expr, whole bool) string {
	for i, target := range s.Lhs {
		if target != e {
			continue
		}
		if !whole || s.Tok != token.ASSIGN || len(s.Lhs) != len(s.Rhs) {
			return update
		}
		value := s.Rhs[i]
		if address, ok := value.(*ast.UnaryExpr); ok && address.Op == token.AND {
			value = address.X
		}
		if _, isLiteral := value.(*ast.CompositeLit); isLiteral || d.builtin(value) == "make" || d.builtin(value) == "new" {
			return create
		} else if d.info.Types[value].IsNil() {
			return remove
		}
		return update
	}
	return read
}
