package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// This file replays statements, along the path that the log shows.

// jump is how a statement ended. Its zero value goes on to the next.
type jump struct {
	kind  token.Token
	label string
}

var goesOn jump

func (r *replay) runList(statements []ast.Stmt) jump {
	for _, statement := range statements {
		if r.hasSite(statementSite, statement) {
			r.take("mark", statementSite, statement)
		}
		if end := r.run(statement, ""); end != goesOn {
			return end
		}
	}
	return goesOn
}

func (r *replay) runBlock(statements []ast.Stmt) jump {
	defer r.enterScope()()
	return r.runList(statements)
}

func (r *replay) run(statement ast.Stmt, label string) jump {
	if statement == nil {
		return goesOn
	}
	r.spend()
	if r.frame.isTest {
		r.position = statement.Pos()
	}
	r.frame.statements = append(r.frame.statements, statement)
	end := r.runBare(statement, label)
	r.frame.statements = r.frame.statements[:len(r.frame.statements)-1]
	r.closeBranches(statement)
	return end
}

func (r *replay) runBare(statement ast.Stmt, label string) jump {
	switch s := statement.(type) {
	case *ast.EmptyStmt:
	case *ast.ExprStmt:
		r.evaluateDropped(s.X)
	case *ast.DeclStmt:
		r.declareAll(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		r.assign(s)
	case *ast.IncDecStmt:
		target := r.locate(s.X)
		r.store(target, r.derive(s.Tok, r.load(target)))
	case *ast.SendStmt:
		r.useChannel("<-", r.evaluate(s.Chan), r.evaluate(s.Value))
	case *ast.DeferStmt:
		r.deferCall(s.Call)
	case *ast.ReturnStmt:
		r.setResults(r.evaluateAll(s.Results))
		return jump{kind: token.RETURN}
	case *ast.BranchStmt:
		return r.jumpOf(s)
	case *ast.BlockStmt:
		return r.runBlock(s.List)
	case *ast.LabeledStmt:
		return r.run(s.Stmt, s.Label.Name)
	case *ast.IfStmt:
		return r.runIf(s)
	case *ast.ForStmt:
		return r.runFor(s, label)
	case *ast.RangeStmt:
		return r.runRange(s, label)
	case *ast.SwitchStmt:
		return r.runSwitch(s, label)
	case *ast.TypeSwitchStmt:
		return r.runTypeSwitch(s, label)
	default:
		r.giveUp(concurrency)
	}
	return goesOn
}

func (r *replay) evaluateDropped(e ast.Expr) {
	if call, ok := e.(*ast.CallExpr); ok {
		r.call(call)
	} else {
		r.evaluateAll([]ast.Expr{e})
	}
}

func (r *replay) jumpOf(statement *ast.BranchStmt) jump {
	if statement.Tok == token.GOTO {
		r.giveUp(unknownCode)
	}
	if statement.Label != nil {
		return jump{kind: statement.Tok, label: statement.Label.Name}
	}
	return jump{kind: statement.Tok}
}

func (r *replay) declareAll(declaration *ast.GenDecl) {
	for i := 0; declaration.Tok == token.VAR && i < len(declaration.Specs); i++ {
		spec := declaration.Specs[i].(*ast.ValueSpec)
		values := r.evaluateAll(spec.Values)
		for i, name := range spec.Names {
			variable := r.info.Defs[name]
			if len(values) == 0 {
				r.declare(variable, r.zero(variable.Type()))
				continue
			}
			if name.Name == "_" && spec.Type != nil && len(spec.Values) == len(values) {
				r.checkType(r.info.TypeOf(spec.Values[i]), r.info.TypeOf(spec.Type))
			}
			r.declare(variable, values[i])
		}
	}
}

func (r *replay) assign(s *ast.AssignStmt) {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		target := r.locate(s.Lhs[0])
		operand := r.evaluate(s.Rhs[0])
		r.store(target, r.derive(strings.TrimSuffix(s.Tok.String(), "="), r.load(target), operand))
		return
	}
	var setters []func(value)
	for _, target := range s.Lhs {
		setters = append(setters, r.setterOf(target))
	}
	for i, assigned := range r.evaluateAll(s.Rhs) {
		setters[i](assigned)
	}
}

// setterOf evaluates the operands of an assignment's target, which may declare a variable or be nil.
func (r *replay) setterOf(target ast.Expr) func(value) {
	name, isName := target.(*ast.Ident)
	switch {
	case target == nil || isName && name.Name == "_":
		return func(value) {}
	case isName && r.info.Defs[name] != nil:
		return func(v value) { r.declare(r.info.Defs[name], v) }
	}
	located := r.locate(target)
	return func(v value) { r.store(located, r.assignable(v, r.info.TypeOf(target))) }
}

func (r *replay) runIf(s *ast.IfStmt) jump {
	defer r.enterScope()()
	r.run(s.Init, "")
	var otherwise []ast.Stmt
	if block, ok := s.Else.(*ast.BlockStmt); ok {
		otherwise = block.List
	} else if s.Else != nil {
		otherwise = []ast.Stmt{s.Else}
	}
	if r.choose(s, s.Cond, s.Body.List, otherwise) {
		return r.runBlock(s.Body.List)
	}
	return r.run(s.Else, "")
}

// endOfRound says whether a loop stops after a round, and how the loop then ends.
func endOfRound(end jump, label string) (stops bool, outer jump) {
	isOwn := end.label == "" || end.label == label
	switch {
	case end == goesOn, end.kind == token.CONTINUE && isOwn:
		return false, goesOn
	case end.kind == token.BREAK && isOwn:
		return true, goesOn
	}
	return true, end
}

func (r *replay) runFor(s *ast.ForStmt, label string) jump {
	defer r.enterScope()()
	r.run(s.Init, "")
	for s.Cond == nil || r.goesRound(s) {
		if stops, end := endOfRound(r.runRound(s.Body, nil, func() {}), label); stops {
			return end
		}
		r.run(s.Post, "")
	}
	return goesOn
}

func (r *replay) goesRound(loop *ast.ForStmt) bool {
	v, outcome := r.condition(loop.Cond)
	if v.fromProject {
		r.openBranch(loop, r.describe(v))
	}
	return outcome
}

// runRound gives all that a round does to the subtest that it starts, with the calls of its row.
func (r *replay) runRound(body *ast.BlockStmt, row *owner, assignVariables func()) jump {
	r.spend()
	defer r.enterScope()()
	if r.rowLoops[body] {
		outer := r.owner
		r.owner = outer.resume(row)
		world := r.owner.world
		defer func() {
			// Later rounds run in the world that this one leaves.
			if r.owner.world != world {
				outer.world = r.owner.world
				r.owner.isUsedBy(outer)
			}
			r.owner = outer
		}()
	}
	assignVariables()
	return r.runBlock(body.List)
}

func (r *replay) runRange(s *ast.RangeStmt, label string) jump {
	t := r.info.TypeOf(s.X)
	if isKind[*types.Chan](t) {
		r.giveUp(concurrency)
	} else if isKind[*types.Signature](t) {
		r.giveUp(unknownCode)
	}
	ranged := r.evaluate(s.X)
	whole := place{memory: newMemory(ranged)}
	if !isKind[*types.Array](t) {
		whole = r.dereference(ranged)
	}
	if length := r.length(ranged, t); length.fromProject {
		r.openBranch(s, r.describe(length))
	}
	for round := 0; r.takeIf("mark", bodySite, s); round++ {
		key, number := r.keyOfRound(s, whole, round)
		var row *owner
		if m := whole.memory; m != nil && number >= 0 && number < len(m.content.parts) {
			row = m.content.parts[number].content.row
		}
		end := r.runRound(s.Body, row, func() {
			r.setterOf(s.Key)(key)
			if s.Value != nil {
				element := r.load(r.partOf(whole, number, "[]", key))
				r.setterOf(s.Value)(withoutNeedlessReach(element, r.info.TypeOf(s.Value)))
			}
		})
		if stops, end := endOfRound(end, label); stops {
			return end
		}
	}
	return goesOn
}

// keyOfRound also gives the number of the round's element among the known ones, or else -1.
func (r *replay) keyOfRound(s *ast.RangeStmt, whole place, round int) (key value, number int) {
	t := r.info.TypeOf(s.X)
	position := r.scalarValue(types.Typ[types.Int], uint64(round))
	table, isMap := t.Underlying().(*types.Map)
	switch {
	case isBasic(t, types.IsString):
		return r.derive("offset", whole.opaque, position), -1
	case isBasic(t, types.IsInteger):
		return r.scalarValue(t, uint64(round)), -1
	case !isMap:
		return position, round
	}
	if r.hasSite(valueSite, s) {
		fingerprint := r.take("value", valueSite, s)
		for i := 0; whole.memory != nil && whole.memory.isKnown() && i < len(whole.memory.content.keys); i++ {
			if known := whole.memory.content.keys[i]; known.scalar != nil && *known.scalar == fingerprint {
				return known, i
			}
		}
		position = r.scalarValue(types.Typ[types.Uint64], fingerprint)
	}
	return withoutNeedlessReach(r.load(r.partOf(whole, -1, "key", position)), table.Key()), -1
}

func (r *replay) runSwitch(s *ast.SwitchStmt, label string) jump {
	defer r.enterScope()()
	r.run(s.Init, "")
	if s.Tag != nil {
		r.openSwitch(s, r.evaluate(s.Tag), s.Body)
		return r.runClauses(s.Body, label, nil)
	}
	for _, statement := range s.Body.List {
		clause := statement.(*ast.CaseClause)
		for _, condition := range clause.List {
			// What follows a false condition is the rest of the switch.
			if r.choose(s, condition, clause.Body, []ast.Stmt{s}) {
				return r.runClauses(s.Body, label, nil)
			}
		}
	}
	return r.runClauses(s.Body, label, nil)
}

func (r *replay) runTypeSwitch(s *ast.TypeSwitchStmt, label string) jump {
	defer r.enterScope()()
	r.run(s.Init, "")
	var guard ast.Expr
	if assignment, ok := s.Assign.(*ast.AssignStmt); ok {
		guard = assignment.Rhs[0]
	} else {
		guard = s.Assign.(*ast.ExprStmt).X
	}
	subject := r.evaluate(guard.(*ast.TypeAssertExpr).X)
	r.openSwitch(s, subject, s.Body)
	return r.runClauses(s.Body, label, &subject)
}

// openSwitch does not replay the values of the cases, so a call among them leaves the log's path.
func (r *replay) openSwitch(s ast.Stmt, subject value, clauses *ast.BlockStmt) {
	d := newDescription(r)
	d.add(subject)
	for _, clause := range clauses.List {
		for _, e := range clause.(*ast.CaseClause).List {
			d.addCode(e, r.scope, byValue)
		}
	}
	if d.fromProject {
		r.openBranch(s, d.finish())
	}
}

func (r *replay) runClauses(clauses *ast.BlockStmt, label string, subject *value) jump {
	for _, statement := range clauses.List {
		clause := statement.(*ast.CaseClause)
		if !r.takeIf("mark", bodySite, clause) {
			continue
		}
		if subject != nil {
			r.declare(r.info.Implicits[clause], *subject)
		}
		switch end := r.runBlock(clause.Body); {
		case end.kind == token.FALLTHROUGH:
		case end.kind == token.BREAK && (end.label == "" || end.label == label):
			return goesOn
		default:
			return end
		}
	}
	return goesOn
}
