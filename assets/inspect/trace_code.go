package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
)

// This file describes test code that the replay does not walk: a callback, or the way that a
// branch did not take. Names and messages do not count, and a variable counts as its value.

type capture int

const (
	byValue capture = iota
	// byReference is for code that may run later, when a variable has changed.
	byReference
)

func (r *replay) describeCode(branch ast.Node, code ...ast.Node) term {
	d := newDescription(r)
	d.branch = branch
	for _, node := range code {
		d.addCode(node, r.scope, byValue)
	}
	d.fromProject = true
	return d.finish()
}

func (d *description) addCode(code ast.Node, variables *scope, mode capture) {
	ast.Inspect(code, func(node ast.Node) bool {
		d.spend()
		if node == nil || node == d.branch {
			d.mix(node == nil)
		}
		switch node := node.(type) {
		case nil, *ast.CommentGroup:
			return false
		case *ast.FuncLit:
			if mode == byValue {
				d.addCode(node, variables, byReference)
				return false
			}
		case *ast.FuncType:
			d.addParameters(node.Params)
			d.addParameters(node.Results)
			return false
		case ast.Expr:
			if d.addWhole(node, variables, mode) {
				return false
			}
		}
		d.mix(layoutOf(node))
		return true
	})
}

func (d *description) addParameters(list *ast.FieldList) {
	for i := 0; list != nil && i < len(list.List); i++ {
		d.mix(d.typeID(d.info.TypeOf(list.List[i].Type)))
		for _, name := range list.List[i].Names {
			d.addLocal(d.info.Defs[name])
		}
	}
	d.mix(list.NumFields())
}

func (d *description) addLocal(object types.Object) {
	if d.locals[object] == 0 {
		d.locals[object] = len(d.locals) + 1
	}
	d.mix(d.locals[object])
}

// addWhole adds an expression whose own syntax does not count, if it is one.
func (d *description) addWhole(e ast.Expr, variables *scope, mode capture) bool {
	known := d.info.Types[e]
	switch {
	case known.Value != nil:
		d.add(d.constantValue(e))
	case known.IsNil():
		d.add(untypedNil)
	case known.IsType():
		d.mix(d.typeID(known.Type))
	default:
		if call, ok := e.(*ast.CallExpr); ok {
			return d.addMessage(call, variables)
		}
		return d.addName(e, variables, mode)
	}
	return true
}

// addMessage leaves out the words of a failure, a log or a skip.
func (d *description) addMessage(call *ast.CallExpr, variables *scope) bool {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || !d.isRealTest(method.X, variables) || testingCalls[method.Sel.Name] == otherTestingCall {
		return false
	}
	d.mix(testingCalls[method.Sel.Name])
	return true
}

func (d *description) addName(e ast.Expr, variables *scope, mode capture) bool {
	if m, root := d.knownPlace(e, variables); m != nil {
		if mode == byReference && d.reassigned[root] || !m.isKnown() {
			d.addMemory(m)
		} else {
			m.writer.isUsedBy(d.owner)
			d.add(m.content)
		}
		return true
	}
	if selector, ok := e.(*ast.SelectorExpr); ok && d.info.Selections[selector] == nil {
		e = selector.Sel
	}
	name, ok := e.(*ast.Ident)
	if !ok {
		return false
	}
	switch object := d.info.ObjectOf(name); object := object.(type) {
	case *types.Var:
		if object.IsField() {
			d.mix(object.Name())
		} else if isPackageLevel(object) {
			d.addMemory(d.variable(object))
		} else {
			d.addLocal(object)
		}
	case *types.Func:
		d.mix(object.FullName())
	case *types.Builtin:
		d.mix(object.Name())
	default:
		d.addLocal(object)
	}
	return true
}

// knownPlace gives the memory of a variable or one of its fields, so that a row counts only with
// the fields that some code uses.
func (r *replay) knownPlace(e ast.Expr, variables *scope) (m *memory, root types.Object) {
	switch e := e.(type) {
	case *ast.Ident:
		return variables.find(r.info.Uses[e]), r.info.Uses[e]
	case *ast.SelectorExpr:
		selection := r.info.Selections[e]
		if selection == nil || selection.Kind() != types.FieldVal {
			return nil, nil
		}
		m, root = r.knownPlace(e.X, variables)
		for _, field := range selection.Index() {
			if m != nil && m.region == nil && m.content.target != nil && !r.reassigned[root] {
				m = m.content.target
			}
			if m == nil || m.region != nil || m.content.parts == nil {
				return nil, nil
			}
			m = m.content.parts[field]
		}
	}
	return m, root
}

func (r *replay) isRealTest(e ast.Expr, variables *scope) bool {
	m, _ := r.knownPlace(e, variables)
	return m != nil && m.content.isTest
}

// layoutOf hashes a node's kind, its operators, and which of its optional parts it has.
func layoutOf(node ast.Node) uint64 {
	fields := reflect.ValueOf(node).Elem()
	layout := hashOf(fields.Type().Name())
	for i := 0; i < fields.NumField(); i++ {
		switch field := fields.Field(i); content := field.Interface().(type) {
		case *ast.CommentGroup:
		case token.Pos:
			layout = hashOf(layout, content.IsValid())
		case token.Token, bool, string:
			layout = hashOf(layout, content)
		default:
			if field.Kind() == reflect.Slice {
				layout = hashOf(layout, field.Len())
			} else {
				layout = hashOf(layout, field.IsZero())
			}
		}
	}
	return layout
}
