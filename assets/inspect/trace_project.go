package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// This file places the tracer's probes in the project's code. They tell of each call from a test
// which package variables it used, and whether it wrote anything that outlives it.

// statementProbes collects the probes that come before statements, each once.
type statementProbes struct {
	edits []edit
	added map[edit]bool
}

// add probes the innermost statement among some nodes, which are outermost first.
func (p *statementProbes) add(around []ast.Node, code string) {
	for i := len(around) - 1; i > 0; i-- {
		if isListed(around[i], around[i-1]) {
			probe := wrap(around[i], code+"; ", "")
			if p.added == nil {
				p.added = map[edit]bool{}
			}
			if !p.added[probe] {
				p.added[probe] = true
				p.edits = append(p.edits, probe)
			}
			return
		}
	}
}

func (p *statementProbes) addAtStart(body *ast.BlockStmt, code string) {
	brace := at(body.Lbrace).Offset
	p.edits = append(p.edits, edit{brace, brace + 1, "", code + "; "})
}

// walkFile visits each node that may have a probe. The node is the last of around.
func (f *file) walkFile(visit func(node ast.Node, around []ast.Node)) {
	var around []ast.Node
	ast.Inspect(f.syntax, func(node ast.Node) bool {
		if node == nil {
			around = around[:len(around)-1]
			return false
		}
		if declaration, ok := node.(*ast.FuncDecl); ok && hasRestrictions(declaration) {
			return false
		}
		if e, ok := node.(ast.Expr); ok && f.info.Types[e].Value != nil {
			return false
		}
		around = append(around, node)
		visit(node, around)
		return true
	})
}

func bodyOf(node ast.Node) *ast.BlockStmt {
	switch node := node.(type) {
	case *ast.FuncDecl:
		return node.Body
	case *ast.FuncLit:
		return node.Body
	}
	return nil
}

type projectProber struct {
	*file
	statementProbes
	libraries *importGraph
	fresh     freshVariables
}

func probeProject(f *file, libraries *importGraph) []edit {
	p := &projectProber{file: f, libraries: libraries, fresh: findFreshVariables(f)}
	f.walkFile(func(node ast.Node, around []ast.Node) {
		if body := bodyOf(node); body != nil {
			p.addAtStart(body, "_noren.Enters()")
		}
		if use := f.variableUse(around); use != nil {
			p.add(around, use.probe(string(use.access)))
		}
		if call, ok := node.(*ast.CallExpr); ok && p.changesWorld(call) {
			p.add(around, "_noren.ChangesWorld()")
		} else if p.writes(node, enclosingFunction(around)) {
			p.add(around, "_noren.Writes()")
		}
	})
	return p.edits
}

func enclosingFunction(around []ast.Node) ast.Node {
	for i := len(around) - 1; i > 0; i-- {
		if bodyOf(around[i]) != nil {
			return around[i]
		}
	}
	return around[0]
}

// libraryCallee gives nil for the project's functions, which have probes of their own.
func (p *projectProber) libraryCallee(call *ast.CallExpr) *types.Func {
	callee, ok := p.info.Uses[nameOf(call.Fun)].(*types.Func)
	if !ok || p.libraries.packages[pathOf(callee)].inProject() {
		return nil
	}
	return callee
}

func (p *projectProber) changesWorld(call *ast.CallExpr) bool {
	callee := p.libraryCallee(call)
	return callee != nil && behaviourOf(callee) == changesWorld
}

func (p *projectProber) writes(node, function ast.Node) bool {
	for _, target := range assignedBy(node) {
		if !p.fresh.isPrivate(target, function) {
			return true
		}
	}
	switch node := node.(type) {
	case *ast.SendStmt:
		return true
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.RangeStmt:
		return isKind[*types.Chan](p.info.TypeOf(node.X))
	case *ast.CallExpr:
		for _, operand := range p.writtenOperands(node) {
			if !p.fresh.refersToFresh(operand, function) {
				return true
			}
		}
	}
	return false
}

var writingBuiltins = setOf("append clear close copy delete")

func (p *projectProber) writtenOperands(call *ast.CallExpr) []ast.Expr {
	if builtin, ok := p.callee(call).(*types.Builtin); ok && writingBuiltins[builtin.Name()] {
		return call.Args[:1]
	}
	callee := p.libraryCallee(call)
	if callee == nil {
		return nil
	}
	operands := p.operandsOf(call)
	switch behaviourOf(callee) {
	case writesArguments:
		return operands
	case writesFirst:
		return operands[:1]
	}
	return nil
}

// operandsOf gives a call's receiver, if it has one, and its arguments.
func (f *file) operandsOf(call *ast.CallExpr) []ast.Expr {
	if method, ok := unparenthesized(call.Fun).(*ast.SelectorExpr); ok && f.isMethodValue(method) {
		if f.takesAddress(method) {
			return append([]ast.Expr{&ast.UnaryExpr{Op: token.AND, X: method.X}}, call.Args...)
		}
		return append([]ast.Expr{method.X}, call.Args...)
	}
	return call.Args
}

func (f *file) isMethodValue(selector *ast.SelectorExpr) bool {
	selection := f.info.Selections[selector]
	return selection != nil && selection.Kind() == types.MethodVal
}

// takesAddress says whether `x.M` stands for `(&x).M`.
func (f *file) takesAddress(selector *ast.SelectorExpr) bool {
	if !f.isMethodValue(selector) {
		return false
	}
	method := f.info.Selections[selector].Obj()
	found, _, needsAddress := types.LookupFieldOrMethod(f.info.TypeOf(selector.X), false, method.Pkg(), method.Name())
	return found == nil && needsAddress
}

// assignedBy gives the targets of an assignment of any form.
func assignedBy(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.RangeStmt:
		var targets []ast.Expr
		for _, target := range []ast.Expr{node.Key, node.Value} {
			if target != nil {
				targets = append(targets, target)
			}
		}
		return targets
	}
	return nil
}

// variableAccess is the name of the tracer's probe for it.
type variableAccess string

const (
	readsVariable variableAccess = "Reads"
	// sharesVariable takes a reference into it, through which later code may write.
	sharesVariable variableAccess = "Shares"
	// changesVariable calls a method that may change it.
	changesVariable variableAccess = "Changes"
	assignsVariable variableAccess = "Assigns"
)

// variableUse is a mention of a package variable.
type variableUse struct {
	name, code string
	access     variableAccess
}

func (use variableUse) probe(function string) string {
	return fmt.Sprintf("_noren.%s(%q, &%s)", function, use.name, use.code)
}

func variableName(variable types.Object) string { return pathOf(variable) + "." + variable.Name() }

// variableUse looks at the last of some nodes. An error is a sentinel, which is as good as a constant.
func (f *file) variableUse(around []ast.Node) *variableUse {
	name, _ := around[len(around)-1].(*ast.Ident)
	variable, ok := f.info.Uses[name].(*types.Var)
	if !ok || !isPackageLevel(variable) || isError(variable.Type()) || hasNoState(variable.Type()) {
		return nil
	}
	use := &variableUse{name: variableName(variable), code: name.Name}
	last := len(around) - 1
	if qualified, ok := around[last-1].(*ast.SelectorExpr); ok && qualified.Sel == name {
		use.code = nameOf(qualified.X).Name + "." + name.Name
		last--
	}
	for f.containerOf(around[last-1]) == around[last] {
		last--
	}
	use.access = f.accessTo(around[last].(ast.Expr), around[last-1])
	return use
}

// containerOf gives the x of `x.f`, `x[i]`, `*x` and `(x)`, and else nil.
func (f *file) containerOf(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.SelectorExpr:
		if selection := f.info.Selections[node]; selection != nil && selection.Kind() == types.FieldVal {
			return node.X
		}
	case *ast.IndexExpr:
		return node.X
	case *ast.StarExpr:
		return node.X
	case *ast.ParenExpr:
		return node.X
	}
	return nil
}

func (f *file) accessTo(e ast.Expr, parent ast.Node) variableAccess {
	for _, target := range assignedBy(parent) {
		if target == e {
			return assignsVariable
		}
	}
	t := f.info.TypeOf(e)
	isShared := hasReferences(t) && !isKind[*types.Signature](t)
	switch parent := parent.(type) {
	case *ast.UnaryExpr, *ast.SliceExpr:
		isShared = isShared || f.addressedBy(parent) == e
	case *ast.SelectorExpr:
		method, _ := f.info.Uses[parent.Sel].(*types.Func)
		if method != nil && behaviourOf(method) != onlyReads && (isShared || f.takesAddress(parent)) {
			return changesVariable
		}
		isShared = false
	case *ast.BinaryExpr:
		isShared = false
	case *ast.RangeStmt:
		isShared = isKind[*types.Chan](t) || parent.Value != nil && hasReferences(f.info.TypeOf(parent.Value))
	case *ast.CallExpr:
		if builtin, ok := f.callee(parent).(*types.Builtin); ok && parent.Args[0] == e && writingBuiltins[builtin.Name()] && builtin.Name() != "append" {
			return assignsVariable
		} else if ok && parent.Args[0] == e && builtin.Name() == "append" {
			return changesVariable
		}
		isShared = isShared && !f.onlyInspects(parent)
	}
	if isShared {
		return sharesVariable
	}
	return readsVariable
}

// onlyInspects says whether a call neither changes its arguments nor gives a reference into them.
func (f *file) onlyInspects(call *ast.CallExpr) bool {
	switch callee := f.callee(call).(type) {
	case *types.Builtin:
		return callee.Name() == "len" || callee.Name() == "cap"
	case *types.Func:
		return behaviourOf(callee) == onlyReads && !hasReferences(f.info.TypeOf(call))
	}
	return false
}

// addressedBy gives the x of `&x`, and of `x[:]` and `x.M` where they take its address.
func (f *file) addressedBy(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			return node.X
		}
	case *ast.SliceExpr:
		if isKind[*types.Array](f.info.TypeOf(node.X)) {
			return node.X
		}
	case *ast.SelectorExpr:
		if f.takesAddress(node) {
			return node.X
		}
	}
	return nil
}

// rootOf gives the variable that an expression is a part of, and how many references lead from
// the one to the other.
func (f *file) rootOf(e ast.Expr) (root types.Object, references int) {
	for inner := f.containerOf(e); inner != nil; inner = f.containerOf(e) {
		container := f.info.TypeOf(inner)
		_, isParenthesis := e.(*ast.ParenExpr)
		selector, _ := e.(*ast.SelectorExpr)
		isInPlace := isKind[*types.Array](container) || selector != nil && !f.info.Selections[selector].Indirect()
		if !isParenthesis && !isInPlace {
			references++
		}
		e = inner
	}
	if name := nameOf(e); name != nil {
		root = f.info.ObjectOf(name)
	}
	return root, references
}
