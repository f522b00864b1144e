package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// This file places the tracer's probes in test code. The replay finds the same sites again.

type siteKind int

const (
	// entrySite starts a function.
	entrySite siteKind = iota
	// statementSite comes before a statement with a call, and so ends the last call's effects.
	statementSite
	// bodySite starts a case, or a round of a range loop.
	bodySite
	// valueSite has the fingerprint of an expression.
	valueSite
	// resultSite ends a call whose result needs no fingerprint.
	resultSite
	// receiverSite has the fingerprint of the receiver of a method's selector.
	receiverSite
)

type traceSite struct {
	kind siteKind
	node ast.Node
}

// traceSites numbers the sites of one package's tests, from 1.
type traceSites struct {
	*failures
	numbers map[traceSite]uint32
	edits   map[*file][]edit
	// valueProbes wrap expressions. They come after the probes of statements, which are outside them.
	valueProbes []edit
	probes      statementProbes
}

func findTraceSites(analysis *failures) *traceSites {
	s := &traceSites{failures: analysis, numbers: map[traceSite]uint32{}, edits: map[*file][]edit{}}
	for _, f := range s.files {
		s.probes, s.valueProbes = statementProbes{}, nil
		f.walkFile(func(node ast.Node, around []ast.Node) {
			if bodyOf(enclosingFunction(around)) != nil {
				s.visit(node, around)
			}
		})
		s.edits[f] = append(s.probes.edits, s.valueProbes...)
	}
	return s
}

// syntax answers what needs only the types, which all test files share.
func (p *testPackage) syntax() *file { return p.files[0] }

func (s *traceSites) number(kind siteKind, node ast.Node) uint32 {
	site := traceSite{kind: kind, node: node}
	if s.numbers[site] == 0 {
		s.numbers[site] = uint32(len(s.numbers) + 1)
	}
	return s.numbers[site]
}

func (s *traceSites) visit(node ast.Node, around []ast.Node) {
	if use := s.syntax().variableUse(around); use != nil && use.access != readsVariable {
		s.probes.add(around, use.probe("Watch"))
	}
	switch node := node.(type) {
	case *ast.FuncDecl:
		s.addEntry(node, node.Type)
	case *ast.FuncLit:
		s.addEntry(node, node.Type)
	case *ast.IfStmt:
		s.addValue(node.Cond)
	case *ast.ForStmt:
		s.addValue(node.Cond)
	case *ast.RangeStmt:
		s.addRange(node)
	case *ast.SwitchStmt:
		if node.Tag == nil {
			for _, condition := range conditionsOf(node) {
				s.addValue(condition)
			}
		}
	case *ast.CaseClause:
		colon := at(node.Colon).Offset
		s.probes.edits = append(s.probes.edits, edit{colon, colon + 1, "", s.mark(bodySite, node) + "; "})
	case *ast.BinaryExpr:
		if isLogical(node) {
			s.addValue(node.X)
		} else if isComparison(node.Op) {
			s.addScalar(node.X)
			s.addScalar(node.Y)
		}
	case *ast.IndexExpr:
		s.addScalar(node.Index)
	case *ast.CallExpr:
		if s.syntax().isRealCall(node) {
			s.addCall(node, around)
		}
	}
}

func isComparison(operator token.Token) bool {
	return operator.Precedence() == token.EQL.Precedence()
}

func (s *traceSites) mark(kind siteKind, node ast.Node) string {
	return fmt.Sprintf("_noren.Mark(%d)", s.number(kind, node))
}

func (s *traceSites) addEntry(function ast.Node, signature *ast.FuncType) {
	test := "nil"
	if parameters := signature.Params.List; len(parameters) == 1 && len(parameters[0].Names) == 1 {
		name := parameters[0].Names[0].Name
		if t := s.info.TypeOf(parameters[0].Type); t != nil && t.String() == "*testing.T" && name != "_" {
			test = name
		}
	}
	code := fmt.Sprintf("_noren.Enter(%d, %s); defer _noren.Exit()", s.number(entrySite, function), test)
	s.probes.addAtStart(bodyOf(function), code)
}

// addRange logs a map's keys, as their order is random.
func (s *traceSites) addRange(loop *ast.RangeStmt) {
	code := s.mark(bodySite, loop)
	key, isNamed := loop.Key.(*ast.Ident)
	if isNamed && key.Name != "_" && isKind[*types.Map](s.info.TypeOf(loop.X)) {
		code += fmt.Sprintf("; _noren.Value(%d, %s)", s.number(valueSite, loop), key.Name)
	}
	s.probes.addAtStart(loop.Body, code)
}

func (s *traceSites) canWrap(e ast.Expr) bool {
	known := s.info.Types[e]
	if e == nil || !known.IsValue() || s.syntax().isConstant(e) || known.Type == types.Typ[types.Invalid] {
		return false
	}
	_, isTuple := known.Type.(*types.Tuple)
	return !isTuple && s.syntax().keepsType(e)
}

func (s *traceSites) wrap(kind siteKind, node ast.Node, e ast.Expr, format, after string) {
	if s.numbers[traceSite{kind: kind, node: node}] == 0 {
		s.valueProbes = append(s.valueProbes, wrap(e, fmt.Sprintf(format, s.number(kind, node)), after))
	}
}

func (s *traceSites) addValue(e ast.Expr) {
	// A generic function is no value by itself.
	if s.canWrap(e) && !isKind[*types.Signature](s.info.TypeOf(e)) {
		s.wrap(valueSite, e, e, "_noren.Value(%d, ", ")")
	}
}

func (s *traceSites) addScalar(e ast.Expr) {
	if isScalar(s.info.TypeOf(e)) {
		s.addValue(e)
	}
}

func (s *traceSites) addCall(call *ast.CallExpr, around []ast.Node) {
	for i := len(around) - 1; i > 0; i-- {
		if isListed(around[i], around[i-1]) {
			s.probes.add(around, s.mark(statementSite, around[i]))
			break
		}
	}
	s.addResult(call, around[len(around)-2])

	callee := s.used(nameOf(call.Fun))
	isOfTest := pathOf(callee) == "testing" && callee.Type().(*types.Signature).Recv() != nil
	if isOfTest && callee.Name() == "Parallel" {
		s.probes.add(around, "_noren.Parallel()")
	}
	if isOfTest || s.declared[callee] != nil {
		return
	}
	method, ok := unparenthesized(call.Fun).(*ast.SelectorExpr)
	if ok && s.syntax().takesAddress(method) {
		s.wrap(receiverSite, method, method.X, "_noren.Value(%d, &(", "))")
	} else if ok && s.syntax().isMethodValue(method) && s.canWrap(method.X) {
		s.wrap(receiverSite, method, method.X, "_noren.Value(%d, ", ")")
	}
	for _, argument := range call.Args {
		s.addValue(argument)
	}
}

func (s *traceSites) addResult(call *ast.CallExpr, parent ast.Node) {
	switch parent.(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		return
	}
	s.addScalar(call)
	if s.canWrap(call) && s.numbers[traceSite{kind: valueSite, node: call}] == 0 {
		s.wrap(resultSite, call, call, "_noren.Result(%d, ", ")")
	}
}
