package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// mutant is one small change, with the edits that put it behind a switch.
type mutant struct {
	Path        string `json:"path"`
	Line        int    `json:"line"`
	Start       int    `json:"start"`
	Original    string `json:"original"`
	Replacement string `json:"replacement"`
	// Statement is the line and column where its statement starts.
	Statement [2]int `json:"statement"`
	Edits     []edit `json:"edits"`
}

// on stands for the test of whether this mutant is the chosen one. noren fills it in.
const on = "\x00"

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
	statement ast.Node
	found     *[]mutant
}

func findMutants(files []*file) any {
	found := []mutant{}
	for _, f := range files {
		f.walk(func(node ast.Node, around []ast.Node) {
			m := mutator{f, statementOf(node, around), &found}
			switch node := node.(type) {
			case *ast.BinaryExpr:
				m.operator(node)
			case *ast.IfStmt:
				m.condition(node.Cond)
			case *ast.ReturnStmt:
				m.results(node, around)
			case ast.Stmt:
				if inList(node, around[len(around)-1]) {
					m.simpleStatement(node)
				}
			}
		})
	}
	return found
}

func (m mutator) add(from, to token.Pos, replacement string, edits ...edit) {
	start, statement := at(from), at(m.statement.Pos())
	*m.found = append(*m.found, mutant{
		m.path, start.Line, start.Offset, m.source(from, to), replacement, [2]int{statement.Line, statement.Column}, edits,
	})
}

func negated(node ast.Node) edit { return wrap(node, "((", ") != ("+on+"))") }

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
		m.add(from, to, other, negated(e))
	}
	// By De Morgan's law, which keeps the short circuit.
	if other, ok := logical[e.Op]; ok {
		m.add(from, to, other, negated(e), negated(e.X), negated(e.Y))
	}
	if other, ok := boundaries[e.Op]; ok && isOneLine(e) {
		m.add(from, to, other, wrap(e, "("+on+" && "+m.changed(e, from, to, other)+" || !("+on+") && (", "))"))
	}
	if other, ok := arithmetic[e.Op]; ok && isOneLine(e) && m.isNumber(e) {
		result := types.TypeString(types.Default(m.info.TypeOf(e)), m.qualifier)
		before := "(func() " + result + " { if " + on + " { return " + m.changed(e, from, to, other+" ") + " }; return "
		m.add(from, to, other, wrap(e, before, " }())"))
	}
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
		m.add(e.Pos(), e.End(), "!("+m.source(e.Pos(), e.End())+")", negated(e))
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
		if other := m.otherValue(result, signature.Results().At(i).Type()); other != "" {
			code := strings.Replace(other, `errors.New("mutant")`, "_norenError", 1)
			before := "{ if " + on + " { " + m.changed(s, result.Pos(), result.End(), " "+code) + " }; "
			m.add(result.Pos(), result.End(), other, wrap(s, before, " }"))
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
			m.add(from, from+2, other, wrap(s, "if "+on+" { "+m.changed(s, from, from+2, other)+" } else { ", " }"))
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
		m.add(s.Pos(), s.End(), "", wrap(s, "if !("+on+") { ", " }"))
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
