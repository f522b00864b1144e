package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// This file works out whether a mutant would change anything, without switching it on.

// probe is one site's way to ask the switch.
type probe struct {
	on    string
	lacks string
	edits []edit
}

var always = probe{on: "_norenOn(" + number + ")"}

// onEntry is for the start of a function, where the probe also notes who calls it. It does not write
// true or false, as a parameter may have such a name.
func onEntry(returnsError bool) probe {
	if returnsError {
		return probe{on: "_norenOnEntry(" + number + ", 0 == 0)"}
	}
	return probe{on: "_norenOnEntry(" + number + ", 0 != 0)"}
}

func unsure(lacks string) probe { return probe{on: "_norenOnUnsure(" + number + ")", lacks: lacks} }

// differs must be pure.
func when(differs, lacks string) probe {
	return probe{on: "_norenOnIf(" + number + ", func() bool { return " + differs + " })", lacks: lacks}
}

func quoted(code string) string { return "`" + code + "`" }

// oneLine keeps what is added to a file from adding a line.
func (f *file) oneLine(node ast.Node) string {
	return joined(f.source(node.Pos(), node.End()))
}

func joined(code string) string {
	lines := strings.Split(code, "\n")
	for i := range lines {
		if len(lines) > 1 {
			lines[i] = strings.TrimSpace(lines[i])
		}
	}
	return strings.Join(lines, " ")
}

// isPure says whether an expression can be written again on one line, and evaluated at no cost but a panic.
func (f *file) isPure(e ast.Expr) bool {
	if !isOneLine(e) && strings.ContainsAny(f.source(e.Pos(), e.End()), "/`") {
		return false
	}
	pure := true
	ast.Inspect(e, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit, *ast.CompositeLit:
			pure = false
		case *ast.CallExpr:
			pure = pure && (!f.hasEffect(node) || f.callsPureLibrary(node))
		case *ast.UnaryExpr:
			pure = pure && node.Op != token.ARROW && node.Op != token.AND
		}
		return pure
	})
	return pure
}

func (f *file) callsPureLibrary(call *ast.CallExpr) bool {
	callee, ok := f.callee(call).(*types.Func)
	if !ok {
		return false
	}
	starts := []string{
		"strings.Has", "strings.Contains", "strings.EqualFold", "strings.Index", "strings.LastIndex", "strings.Count",
		"strings.Trim", "strings.To", "bytes.Has", "bytes.Equal", "bytes.Contains", "unicode.Is",
	}
	for _, start := range starts {
		if strings.HasPrefix(callee.FullName(), start) {
			return !strings.HasSuffix(callee.Name(), "Func")
		}
	}
	return false
}

// decided gives the largest pure condition that the node is, or is a part of. It is nil if there is none.
func (m mutator) decided() (condition ast.Expr) {
	node := m.node
	for i := len(m.around) - 1; i >= 0; node, i = m.around[i], i-1 {
		e, ok := node.(ast.Expr)
		if !ok || !m.isPure(e) {
			break
		}
		if isBasic(m.info.TypeOf(e), types.IsBoolean) {
			condition = e
		}
	}
	return condition
}

// probeOfCondition compares a condition with what it is when `mutated` takes the node's place.
func (m mutator) probeOfCondition(condition ast.Expr, mutated, lacks string) probe {
	other := joined(m.changed(condition, m.node.Pos(), m.node.End(), "("+mutated+")"))
	if lacks != "" && unparenthesized(condition) != m.node {
		lacks += " where that decides the condition"
	}
	return when("("+m.oneLine(condition)+") != ("+other+")", lacks)
}

func (m mutator) probeOfNegation() probe {
	condition := m.decided()
	if condition == nil || unparenthesized(condition) == m.node {
		return always
	}
	lacks := "a case that " + quoted(m.oneLine(m.node)) + " alone decides"
	p := m.probeOfCondition(condition, "!("+m.oneLine(m.node)+")", "")
	p.lacks = lacks
	return p
}

func (m mutator) probeOfLogic(e *ast.BinaryExpr, other string) probe {
	lacks := "just one of " + quoted(m.oneLine(e.X)) + " and " + quoted(m.oneLine(e.Y)) + " true"
	if condition := m.decided(); condition != nil {
		return m.probeOfCondition(condition, "("+m.oneLine(e.X)+") "+other+" ("+m.oneLine(e.Y)+")", lacks)
	}
	// Where the left operand decides, nobody knows what the right one would have been.
	p := unsure(lacks)
	if isPlainBool(m.info.TypeOf(e.Y)) {
		telling := map[token.Token]string{token.LAND: "false", token.LOR: "true"}[e.Op]
		p.edits = []edit{wrap(e.Y, "_norenWatchBool("+number+", "+telling+", ", ")")}
	}
	return p
}

func (m mutator) probeOfBoundary(e *ast.BinaryExpr, other string) probe {
	lacks := quoted(m.oneLine(e.X) + " == " + m.oneLine(e.Y))
	if condition := m.decided(); condition != nil {
		return m.probeOfCondition(condition, m.oneLine(e.X)+" "+other+" "+m.oneLine(e.Y), lacks)
	}
	if m.isConstant(e.Y) && m.info.TypeOf(e.X) == types.Typ[types.Int] {
		watch := wrap(e.X, "_norenWatchInt("+number+", "+m.oneLine(e.Y)+", ", ")")
		return probe{"_norenOnIf(" + number + ", nil)", lacks, []edit{watch}}
	}
	return unsure(lacks)
}

// probeOfValue is for a node that is no condition.
func (m mutator) probeOfValue(e ast.Expr, mutated string) probe {
	if condition := m.decided(); condition != nil {
		return m.probeOfCondition(condition, mutated, "")
	}
	if !m.isConstant(e) && m.isPure(e) && m.keepsType(e) && isBasic(m.info.TypeOf(e), types.IsInteger) {
		return when("("+m.oneLine(e)+") != ("+mutated+")", "")
	}
	return always
}

func (m mutator) probeOfResult(s *ast.ReturnStmt, result ast.Expr, wanted types.Type, other string) probe {
	for _, e := range s.Results {
		if !m.isPure(e) {
			return always
		}
	}
	isZero := other == "nil" || other == "0" || other == `""`
	// A nil pointer in an interface is not nil, and -0.0 equals 0.
	isComparable := types.Identical(m.info.TypeOf(result), wanted) && !isBasic(wanted, types.IsFloat|types.IsComplex)
	if !isZero || !isComparable || m.isConstant(result) || !m.keepsType(result) {
		return always
	}
	differs := m.oneLine(result) + " != " + other
	return when("("+m.oneLine(result)+") != "+other, quoted(differs))
}

// probeOfStatement is for one that is removed, or whose operator is turned round.
func (m mutator) probeOfStatement(statement ast.Stmt) probe {
	s, ok := statement.(*ast.AssignStmt)
	if !ok || len(s.Lhs) != 1 || !m.isPure(s.Lhs[0]) || !m.isPure(s.Rhs[0]) {
		return always
	}
	target := m.info.TypeOf(s.Lhs[0])
	// To assign to a map adds a key, whatever the value.
	_, isElement := unparenthesized(s.Lhs[0]).(*ast.IndexExpr)
	if isElement || !isBasic(target, types.IsInteger|types.IsString|types.IsBoolean) {
		return always
	}
	value := m.oneLine(s.Rhs[0])
	isSum := (s.Tok == token.ADD_ASSIGN || s.Tok == token.SUB_ASSIGN) && !m.isConstant(s.Rhs[0]) && m.keepsType(s.Rhs[0])
	switch {
	case s.Tok == token.ASSIGN:
		name := m.oneLine(s.Lhs[0])
		return when("("+name+") != ("+value+")", quoted(name+" != "+value)+" before this statement")
	case isSum && isBasic(target, types.IsString):
		return when("("+value+`) != ""`, quoted(value+` != ""`))
	case isSum:
		return when("("+value+") != 0", quoted(value+" != 0"))
	}
	return always
}
