package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// mutant is one small change, with the edits that put it behind a switch.
type mutant struct {
	Path     string `json:"path"`
	Function string `json:"function"`
	Operator string `json:"operator"`
	Line     int    `json:"line"`
	change
	// Shown is the same change with the parentheses that it needs to be written out.
	Shown *change `json:"shown"`
	// Statement is the line and column where its statement starts.
	Statement [2]int `json:"statement"`
	// Lacks is what a test must have for it to change anything, or empty.
	Lacks string `json:"lacks"`
	// Serves has groups of calls. The mutant matters to nothing but the calls of each group.
	Serves  [][]string `json:"serves"`
	Ignored bool       `json:"ignored"`
	Edits   []edit     `json:"edits"`
}

type change struct {
	Start       int    `json:"start"`
	Original    string `json:"original"`
	Replacement string `json:"replacement"`
}

// number stands for the mutant's own, which noren fills in.
const number = "\x00"

// isOn is for a second look at the switch, after that of a probe.
const isOn = "_norenMutant == " + number

var (
	boundaries = map[token.Token]string{token.LSS: "<=", token.LEQ: "<", token.GTR: ">=", token.GEQ: ">"}
	opposites  = map[token.Token]string{
		token.LSS: ">=", token.LEQ: ">", token.GTR: "<=", token.GEQ: "<", token.EQL: "!=", token.NEQ: "==",
	}
	logical    = map[token.Token]string{token.LAND: "||", token.LOR: "&&"}
	arithmetic = map[token.Token]string{
		token.ADD: "-", token.SUB: "+", token.MUL: "/", token.QUO: "*", token.REM: "/",
		token.INC: "--", token.DEC: "++", token.ADD_ASSIGN: "-=", token.SUB_ASSIGN: "+=",
	}
)

type mutator struct {
	*file
	function  string
	node      ast.Node
	around    []ast.Node
	statement ast.Node
	ignored   []ast.Node
	found     *[]mutant
}

func findMutants(files []*file) any {
	found := []mutant{}
	for _, f := range files {
		ignored := f.ignoredCode()
		for _, function := range f.functions() {
			f.walkBody(function.node, function.body, func(node ast.Node, around []ast.Node) {
				mutator{f, function.name, node, around, statementOf(node, around), ignored, &found}.visit()
			})
		}
	}
	return found
}

func (m mutator) visit() {
	switch node := m.node.(type) {
	case *ast.BinaryExpr:
		m.operator(node)
	case *ast.SliceExpr:
		m.bounds(node)
	case *ast.IfStmt:
		m.condition(node.Cond)
		m.errorCheck(node.Cond)
	case *ast.ReturnStmt:
		m.results(node, m.around)
	case *ast.BlockStmt:
		m.body(node)
	case *ast.BranchStmt:
		m.jump(node)
	case ast.Stmt:
		if inList(node, m.around[len(m.around)-1]) {
			m.simpleStatement(node)
		}
	}
	m.literalsIn(m.node)
}

// at gives the mutator of a child of the node.
func (m mutator) at(child ast.Node) mutator {
	m.around = append(m.around[:len(m.around):len(m.around)], m.node)
	m.node = child
	return m
}

func (m mutator) replacing(from, to token.Pos, replacement string) change {
	return change{at(from).Offset, m.source(from, to), replacement}
}

func (m mutator) add(operator string, from, to token.Pos, replacement string, p probe, edits ...edit) {
	statement := at(m.statement.Pos())
	*m.found = append(*m.found, mutant{
		Path:      m.path,
		Function:  m.function,
		Operator:  operator,
		Line:      at(from).Line,
		change:    m.replacing(from, to, replacement),
		Statement: [2]int{statement.Line, statement.Column},
		Lacks:     p.lacks,
		Serves:    m.callsServed(),
		Ignored:   m.isIgnored(),
		Edits:     append(edits, p.edits...),
	})
}

func negated(node ast.Node, on string) edit { return wrap(node, "((", ") != ("+on+"))") }

// A mutant that repeats code must fit on the line, and one that is shown must too.
func isOneLine(node ast.Node) bool { return at(node.Pos()).Line == at(node.End()).Line }

func (m mutator) changed(node ast.Node, from, to token.Pos, replacement string) string {
	return m.source(node.Pos(), from) + replacement + m.source(to, node.End())
}

// A type parameter is given the benefit of the doubt, which the compiler settles.
func (m mutator) isNumber(e ast.Expr) bool {
	switch t := m.info.TypeOf(e).(type) {
	case nil:
		return false
	case *types.TypeParam:
		return true
	default:
		basic, ok := t.Underlying().(*types.Basic)
		return ok && basic.Info()&types.IsNumeric != 0
	}
}

func (m mutator) operator(e *ast.BinaryExpr) {
	from, to := e.OpPos, e.OpPos+token.Pos(len(e.Op.String()))
	if other, ok := opposites[e.Op]; ok {
		p := m.probeOfNegation()
		m.add("comparison", from, to, other, p, negated(e, p.on))
	}
	// By De Morgan's law, which keeps the short circuit.
	if other, ok := logical[e.Op]; ok {
		p := m.probeOfLogic(e, other)
		m.add("logic", from, to, other, p, negated(e, p.on), negated(e.X, isOn), negated(e.Y, isOn))
		(*m.found)[len(*m.found)-1].Shown = m.regrouped(e, other)
	}
	if other, ok := boundaries[e.Op]; ok && isOneLine(e) {
		p := m.probeOfBoundary(e, other)
		before := "(" + p.on + " && " + m.changed(e, from, to, other) + " || !(" + isOn + ") && ("
		m.add("boundary", from, to, other, p, wrap(e, before, "))"))
	}
	if other, ok := arithmetic[e.Op]; ok && isOneLine(e) && m.isNumber(e) {
		mutated := m.changed(e, from, to, other+" ")
		p := m.probeOfValue(e, mutated)
		result := types.TypeString(types.Default(m.info.TypeOf(e)), m.qualifier)
		before := "(func() " + result + " { if " + p.on + " { return " + mutated + " }; return "
		m.add("arithmetic", from, to, other, p, wrap(e, before, " }())"))
	}
}

// regrouped is nil where the other operator can simply take this one's place.
func (m mutator) regrouped(e *ast.BinaryExpr, other string) *change {
	left, leftIsBinary := e.X.(*ast.BinaryExpr)
	parent, parentIsBinary := m.around[len(m.around)-1].(*ast.BinaryExpr)
	var shown change
	if leftIsBinary && left.Op == token.LOR {
		shown = m.replacing(e.Pos(), e.OpPos+2, "("+m.source(left.Pos(), left.End())+") "+other)
	} else if parentIsBinary && parent.Op == token.LAND {
		shown = m.replacing(e.Pos(), e.End(), "("+m.changed(e, e.OpPos, e.OpPos+2, other)+")")
	} else {
		return nil
	}
	return &shown
}

func (m mutator) qualifier(pkg *types.Package) string {
	if pkg == m.pkg {
		return ""
	}
	for _, imported := range m.syntax.Imports {
		if imported.Name != nil && strings.Trim(imported.Path.Value, "\"`") == pkg.Path() {
			return strings.TrimPrefix(imported.Name.Name, ".")
		}
	}
	return pkg.Name()
}

// A comparison is negated as an operator.
func (m mutator) condition(e ast.Expr) {
	binary, ok := e.(*ast.BinaryExpr)
	if isOneLine(e) && m.info.Types[e].Value == nil && !(ok && opposites[binary.Op] != "") {
		m.at(e).add("condition", e.Pos(), e.End(), "!("+m.source(e.Pos(), e.End())+")", always, negated(e, always.on))
	}
}

func (m mutator) results(s *ast.ReturnStmt, around []ast.Node) {
	var function types.Type
	for _, node := range around {
		switch node := node.(type) {
		case *ast.FuncDecl:
			function = m.info.TypeOf(node.Name)
		case *ast.FuncLit:
			function = m.info.TypeOf(node)
		}
	}
	signature, ok := function.(*types.Signature)
	if !ok || signature.Results().Len() != len(s.Results) || !isOneLine(s) {
		return
	}
	for i, result := range s.Results {
		wanted := signature.Results().At(i).Type()
		if other := m.otherValue(result, wanted); other != "" {
			p := m.probeOfResult(s, result, wanted, other)
			code := strings.Replace(other, `errors.New("mutant")`, "_norenError", 1)
			before := "{ if " + p.on + " { " + m.changed(s, result.Pos(), result.End(), " "+code) + " }; "
			m.add("result", result.Pos(), result.End(), other, p, wrap(s, before, " }"))
		}
	}
}

func (m mutator) otherValue(e ast.Expr, wanted types.Type) string {
	known, value := m.info.Types[e], ""
	if known.Value != nil {
		value = known.Value.ExactString()
	}
	switch t := wanted.Underlying().(type) {
	case *types.Basic:
		pairs := map[string]string{"true": "false", "false": "true", "0": "1", `""`: `"mutant"`}
		switch {
		case pairs[value] != "":
			return pairs[value]
		case t.Info()&types.IsBoolean != 0:
			return "!(" + m.source(e.Pos(), e.End()) + ")"
		case t.Info()&types.IsNumeric != 0:
			return "0"
		case t.Info()&types.IsString != 0:
			return `""`
		}
	case *types.Interface, *types.Pointer, *types.Slice, *types.Map:
		if _, generic := wanted.(*types.TypeParam); generic {
			return "*new(" + wanted.String() + ")"
		} else if !known.IsNil() {
			return "nil"
		} else if wanted == types.Universe.Lookup("error").Type() {
			return `errors.New("mutant")`
		}
	}
	return ""
}

func (m mutator) simpleStatement(s ast.Stmt) {
	if !isOneLine(s) {
		return
	}
	swap := func(operator token.Token, from token.Pos, operand ast.Expr) {
		if other, ok := arithmetic[operator]; ok && m.isNumber(operand) {
			p := m.probeOfStatement(s)
			m.add("arithmetic", from, from+2, other, p, wrap(s, "if "+p.on+" { "+m.changed(s, from, from+2, other)+" } else { ", " }"))
		}
	}
	removable := false
	switch s := s.(type) {
	case *ast.IncDecStmt:
		swap(s.Tok, s.TokPos, s.X)
	case *ast.AssignStmt:
		swap(s.Tok, s.TokPos, s.Lhs[0])
		removable = s.Tok != token.DEFINE && m.source(s.Pos(), s.TokPos) != "_ "
	case *ast.DeferStmt:
		removable = !m.isStructural(s.Call)
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		removable = ok && !m.isStructural(call)
	}
	if removable {
		p := m.probeOfStatement(s)
		m.add("statement", s.Pos(), s.End(), "", p, wrap(s, "if !"+p.on+" { ", " }"))
	}
}

// Without a panic a function may not compile, and without a lock or a close it only hangs or races.
func (m mutator) isStructural(call *ast.CallExpr) bool {
	switch callee := m.callee(call).(type) {
	case *types.Builtin:
		return callee.Name() == "panic" || callee.Name() == "close"
	case *types.Func:
		return callee.Pkg() != nil && callee.Pkg().Path() == "sync" && !strings.Contains(callee.FullName(), "sync.Map")
	}
	return false
}
