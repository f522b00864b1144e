package main

import (
	"go/ast"
	"go/token"
)

// noren fills these in with a statement, a condition that is always true, and a call. Each notes the access.
const (
	noteStatement = "\x00"
	noteCondition = "\x01"
	noteDeferred  = "\x02"
)

// probe says where to note an access so that the notes come in the order of the accesses.
// It never adds a block, as the blocks must stay those of the original text.
func (f *file) probe(node ast.Node, around []ast.Node, writes bool) edit {
	for i := len(around) - 1; i > 0; node, i = around[i], i-1 {
		switch parent := around[i].(type) {
		case *ast.BinaryExpr:
			if (parent.Op == token.LAND || parent.Op == token.LOR) && parent.Y == node {
				return inCondition(node)
			}
		case *ast.IfStmt:
			if parent.Cond == node {
				return inCondition(node)
			} else if parent.Init == node && f.info.Types[parent.Cond].Value == nil {
				return inCondition(parent.Cond)
			}
		case *ast.ForStmt:
			if parent.Cond == node {
				return inCondition(node)
			} else if parent.Post == node {
				return after(parent.Body.Lbrace)
			}
		case *ast.CommClause:
			if parent.Comm == node {
				return after(parent.Colon)
			}
		case *ast.CaseClause:
			if choice, ok := around[i-2].(*ast.SwitchStmt); ok && node.Pos() < parent.Colon {
				if choice.Tag == nil {
					return inCondition(node)
				}
				return after(parent.Colon)
			}
		}
		switch node.(type) {
		case *ast.CaseClause, *ast.CommClause:
		case ast.Stmt:
			if inList(node, around[i]) {
				return f.besideStatement(node, writes)
			}
		}
	}
	return after(around[0].(*ast.FuncDecl).Body.Lbrace)
}

func inCondition(condition ast.Node) edit { return wrap(condition, "("+noteCondition+" && (", "))") }

func after(mark token.Pos) edit {
	return edit{at(mark).Offset, at(mark).Offset + 1, "", " " + noteStatement + ";"}
}

// A write takes place after the calls in its statement.
func (f *file) besideStatement(statement ast.Node, writes bool) edit {
	goesOn := false
	switch s := statement.(type) {
	case *ast.DeferStmt:
		if writes {
			return wrap(s, "defer "+noteDeferred+"; ", "")
		}
	case *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt:
		goesOn = true
	}
	// cover starts a new block after a statement with a function literal.
	ast.Inspect(statement, func(node ast.Node) bool {
		_, isLiteral := node.(*ast.FuncLit)
		goesOn = goesOn && !isLiteral
		return goesOn
	})
	if writes && goesOn {
		return wrap(statement, "", "; "+noteStatement)
	}
	return wrap(statement, noteStatement+"; ", "")
}
