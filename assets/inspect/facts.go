package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

// noren fills these in with the array that a probe's result is assigned to, and with the site's number.
const (
	sink       = "\x00z[0]"
	siteNumber = "\x03"
)

// longestCode is in runes. Code is kept only to be shown.
const longestCode = 100

// factSite is one place whose outcomes are recorded.
type factSite struct {
	Role  string `json:"role"`
	Start [2]int `json:"start"`
	Code  string `json:"code"`
	// Operands are those of an ordered comparison.
	Operands []string `json:"operands,omitempty"`
	Edits    []edit   `json:"edits"`
}

type probedFile struct {
	Path  string     `json:"path"`
	Sites []factSite `json:"sites"`
}

type prober struct {
	*file
	sites []factSite
}

var comparers = map[token.Token]string{
	token.LSS: "_norenLess", token.LEQ: "_norenAtMost", token.GTR: "_norenMore", token.GEQ: "_norenAtLeast",
}

func findFacts(files []*file) any {
	found := []probedFile{}
	for _, f := range files {
		p := &prober{file: f}
		p.visitFunctions()
		if len(p.sites) > 0 {
			found = append(found, probedFile{f.path, p.sites})
		}
	}
	return map[string]any{"files": found, "whole": len(broken) == 0}
}

// visitFunctions also finds the literals that package-level variables hold.
func (p *prober) visitFunctions() {
	ast.Inspect(p.syntax, func(node ast.Node) bool {
		switch function := node.(type) {
		case *ast.FuncDecl:
			if function.Body != nil && !hasRestrictions(function) {
				p.parameters(function.Recv, function.Body)
				p.parameters(function.Type.Params, function.Body)
				p.walkBody(function, function.Body, p.visit)
			}
			return false
		case *ast.FuncLit:
			p.parameters(function.Type.Params, function.Body)
			p.walkBody(function, function.Body, p.visit)
			return false
		}
		return true
	})
}

// A directive such as nosplit limits what a function may call.
func hasRestrictions(function *ast.FuncDecl) bool {
	if function.Doc == nil {
		return false
	}
	for _, comment := range function.Doc.List {
		if strings.HasPrefix(comment.Text, "//go:no") && comment.Text != "//go:noinline" {
			return true
		}
	}
	return false
}

func (p *prober) visit(node ast.Node, around []ast.Node) {
	switch node := node.(type) {
	case *ast.FuncLit:
		p.parameters(node.Type.Params, node.Body)
	case *ast.IfStmt:
		p.condition(node.Cond, append(around, node))
	case *ast.ForStmt:
		p.condition(node.Cond, append(around, node))
	case *ast.BinaryExpr:
		if isLogical(node) {
			p.condition(node.X, append(around, node))
			p.condition(node.Y, append(around, node))
		} else if p.canCompare(node, around) {
			p.comparison(node)
		} else if node.Op == token.QUO || node.Op == token.REM {
			p.division(node, append(around, node))
		}
	case *ast.SwitchStmt:
		p.cases(node, append(around, node))
	case *ast.TypeAssertExpr:
		if node.Type == nil {
			p.value("subject", node.X, append(around, node))
		}
	case *ast.CallExpr:
		p.arguments(node, append(around, node))
	case *ast.ReturnStmt:
		p.returned(node, append(around, node))
	}
}

func (p *prober) add(role string, node ast.Node, edits ...edit) *factSite {
	start := at(node.Pos())
	p.sites = append(p.sites, factSite{
		Role: role, Start: [2]int{start.Line, start.Column}, Code: p.shown(node), Edits: edits,
	})
	return &p.sites[len(p.sites)-1]
}

func (p *prober) shown(node ast.Node) string {
	code := []rune(strings.Join(strings.Fields(p.source(node.Pos(), node.End())), " "))
	if len(code) > longestCode {
		return string(code[:longestCode]) + "…"
	}
	return string(code)
}

// condition probes a whole condition, or one operand of && or ||.
func (p *prober) condition(e ast.Expr, around []ast.Node) {
	if e == nil || p.isConstant(e) || !p.keepsType(e) {
		return
	}
	if inner, ok := unparenthesized(e).(*ast.BinaryExpr); ok && p.canCompare(inner, around) {
		return
	}
	probe := "_norenValue("
	if isPlainBool(p.info.TypeOf(e)) {
		probe = "_norenTruth("
	}
	p.add("condition", unparenthesized(e), wrap(e, probe+siteNumber+", ", ")"))
}

func (p *prober) canCompare(e *ast.BinaryExpr, around []ast.Node) bool {
	if comparers[e.Op] == "" || !isPlainBool(p.info.TypeOf(e)) || p.mayBeOvertaken(e, around) {
		return false
	}
	for _, operand := range []ast.Expr{e.X, e.Y} {
		if !p.isConstant(operand) && !p.canPass(operand) {
			return false
		}
	}
	return true
}

// comparison turns the operator into a comment between two arguments.
func (p *prober) comparison(e *ast.BinaryExpr) {
	operator := at(e.OpPos).Offset
	probe := comparers[e.Op]
	if isBasic(p.info.TypeOf(e.X), types.IsInteger) {
		probe += "Integer"
	}
	site := p.add("condition", e,
		wrap(e, probe+"("+siteNumber+", ", ")"),
		edit{operator, operator + len(e.Op.String()), ", /*", "*/"})
	site.Operands = []string{p.shown(e.X), p.shown(e.Y)}
}

// division notes what is left over, which tells rounding apart. A constant divisor cannot be zero.
func (p *prober) division(e *ast.BinaryExpr, around []ast.Node) {
	divisor := p.info.Types[e.Y].Value
	if divisor == nil || !isBasic(p.info.TypeOf(e.X), types.IsInteger) || !p.canPass(e.X) || p.mayBeOvertaken(e.X, around) {
		return
	}
	if size, isExact := constant.Int64Val(constant.ToInt(divisor)); isExact && size > 1 {
		p.add("division", e, wrap(e.X, "_norenDividend("+siteNumber+", ", fmt.Sprintf(", %d)", size)))
	}
}

// cases notes which value of a list matched, by comparing again once its clause is entered.
func (p *prober) cases(choice *ast.SwitchStmt, around []ast.Node) {
	tag := ""
	var naming []edit
	if name, ok := choice.Tag.(*ast.Ident); ok && !p.isConstant(name) {
		tag = name.Name
	} else if choice.Tag != nil && choice.Init == nil && !p.isConstant(choice.Tag) && p.canPass(choice.Tag) {
		tag = "_norenTag"
		naming = []edit{wrap(choice.Tag, tag+" := ", "; "+tag)}
	}
	for _, statement := range choice.Body.List {
		clause := statement.(*ast.CaseClause)
		for _, value := range clause.List {
			if choice.Tag == nil {
				p.condition(value, append(around, clause))
			} else if tag != "" && len(clause.List) > 1 && p.canRepeat(value) {
				note := fmt.Sprintf("_norenMatched(%s, %s == (%s))", siteNumber, tag, p.source(value.Pos(), value.End()))
				p.add("case", value, append(naming, statementAfter(clause.Colon, note))...)
				naming = nil
			}
		}
	}
}

// parameters sees what every caller passes, tests included.
func (p *prober) parameters(list *ast.FieldList, body *ast.BlockStmt) {
	if list == nil {
		return
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			if kind := p.info.TypeOf(name); name.Name != "_" && hasKinds(kind) {
				p.add("parameter", name, statementAfter(body.Lbrace, noteOf(name.Name, kind)))
			}
		}
	}
}

// arguments probes the calls that leave the project, as no parameter is probed there.
func (p *prober) arguments(call *ast.CallExpr, around []ast.Node) {
	if !p.isRealCall(call) {
		return
	}
	callee, ok := p.callee(call).(*types.Func)
	if ok && callee.Pkg() != nil && asked[callee.Pkg().Path()] {
		return
	}
	for _, argument := range call.Args {
		p.value("argument", argument, around)
	}
}

func (p *prober) returned(s *ast.ReturnStmt, around []ast.Node) {
	for _, result := range s.Results {
		p.value("result", result, around)
	}
	results := innermostFunction(around).Results
	if len(s.Results) > 0 || results == nil || !inList(s, around[len(around)-2]) {
		return
	}
	for _, field := range results.List {
		for _, name := range field.Names {
			if kind := p.info.TypeOf(name); name.Name != "_" && hasKinds(kind) {
				p.add("result", s, wrap(s, sink+" = "+noteOf(name.Name, kind)+"; ", "")).Code = name.Name
			}
		}
	}
}

func (p *prober) value(role string, e ast.Expr, around []ast.Node) {
	kind := p.info.TypeOf(e)
	if p.isConstant(e) || !hasKinds(kind) || p.hasKnownKind(e) || !p.canPass(e) || p.mayBeOvertaken(e, around) {
		return
	}
	probe := "_norenValue("
	_, isSlice := kind.Underlying().(*types.Slice)
	switch {
	case types.IsInterface(kind):
		probe = "_norenDynamic("
	case role == "argument" && isBasic(kind, types.IsString):
		probe = "_norenText("
	case isPlainBool(kind):
		probe = "_norenTruth("
	case isBasic(kind, types.IsInteger):
		probe = "_norenWhole("
	case isSlice:
		probe = "_norenSlice("
	}
	p.add(role, e, wrap(e, probe+siteNumber+", ", ")"))
}

// noteOf gives the common kinds a probe of their own, which is quicker than asking the runtime.
func noteOf(name string, kind types.Type) string {
	note := "_norenNoteKind("
	switch kind.Underlying().(type) {
	case *types.Interface:
		note = "_norenNoteType("
	case *types.Slice:
		note = "_norenNoteSlice("
	case *types.Pointer, *types.Chan, *types.Signature:
		return "_norenNoteNil(" + siteNumber + ", " + name + " == nil)"
	}
	if isBasic(kind, types.IsInteger) {
		note = "_norenNoteInteger("
	} else if isBasic(kind, types.IsString) {
		note = "_norenNoteString("
	}
	return note + siteNumber + ", " + name + ")"
}

func statementAfter(mark token.Pos, call string) edit {
	return edit{at(mark).Offset, at(mark).Offset + 1, "", " " + sink + " = " + call + ";"}
}

func innermostFunction(around []ast.Node) *ast.FuncType {
	for i := len(around) - 1; ; i-- {
		switch function := around[i].(type) {
		case *ast.FuncLit:
			return function.Type
		case *ast.FuncDecl:
			return function.Type
		}
	}
}
