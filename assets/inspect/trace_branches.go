package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// This file replays the conditions that the project has a part in. One whose other outcome fails
// the test is a check. Any other opens a branch, which is compared by all the code that it governs.

// logic is how a bool was made of others.
type logic struct {
	operator token.Token
	operands []value
	// guarded has the steps of the right operand.
	guarded []*step
}

// branch lasts until some code has ended, whichever way the condition went.
type branch struct {
	// id also stands for the branches that were open before.
	id    uint64
	frame *frame
	// extent is a statement or the body of the frame's function. It is nil for the rest of the test.
	extent ast.Node
	code   []ast.Node
}

// control stands for the conditions on which the present step runs.
func (r *replay) control() (id uint64) {
	for _, open := range r.branches {
		id = hashOf(id, open.id)
	}
	return id
}

func (r *replay) open(b *branch) {
	b.frame = r.frame
	r.branches = append(r.branches[:len(r.branches):len(r.branches)], b)
}

func (r *replay) not(v value) value {
	switch {
	case v.isExact && !v.fromProject:
		return r.boolValue(*v.scalar == 0)
	case v.logic != nil && v.logic.operator == token.NOT:
		return v.logic.operands[0]
	}
	negation := r.derive(token.NOT, v)
	negation.logic = &logic{operator: token.NOT, operands: []value{v}}
	return negation
}

func (r *replay) equal(left, right value, t types.Type) value {
	for _, pair := range [][2]value{{left, right}, {right, left}} {
		fixed, other := pair[0], pair[1]
		switch {
		case fixed.id == untypedNil.id:
			return r.isNil(other)
		case fixed.isExact && !fixed.fromProject && isPlainBool(t) && other.fromProject && fixed.scalar != nil:
			if *fixed.scalar == 0 {
				other = r.not(other)
			}
			other.literals = append(fixed.literals[:len(fixed.literals):len(fixed.literals)], other.literals...)
			return other
		}
	}
	a, b := r.describe(left), r.describe(right)
	equality := combine(token.EQL, a, b)
	if a.id > b.id {
		equality.id = combine(token.EQL, b, a).id
	}
	// A sum is the same in either order.
	equality.form = hashOf(token.EQL, a.form+b.form)
	return value{term: equality}
}

func (r *replay) isNil(v value) value {
	if v.isExact || v.target != nil || v.function != nil || v.parts != nil {
		return r.boolValue(v.isNil)
	}
	// What it refers to does not count.
	v.reach = nil
	return r.derive("== nil", v)
}

// condition gives a bool with the outcome that was recorded.
func (r *replay) condition(e ast.Expr) (v value, outcome bool) {
	v = r.evaluate(e)
	if v.scalar == nil {
		r.giveUp(unknownCode)
	}
	return v, *v.scalar != 0
}

func (r *replay) logical(e *ast.BinaryExpr) value {
	if r.log == nil {
		return value{term: r.describeCode(nil, e)}
	}
	left, outcome := r.condition(e.X)
	isDecided := outcome == (e.Op == token.LOR)
	switch {
	case !left.fromProject && isDecided:
		return left
	case !left.fromProject:
		return r.evaluate(e.Y)
	case isDecided:
		return r.derive(e.Op, left, value{term: r.describeCode(nil, e.Y)})
	}
	outer, first := r.branches, len(r.steps)
	r.open(&branch{id: hashOf(r.describe(left).id, outcome)})
	right := r.evaluate(e.Y)
	r.branches = outer
	if right.isExact && !right.fromProject && (*right.scalar != 0) != outcome {
		return right
	}
	both := r.derive(e.Op, left, right)
	both.logic = &logic{operator: e.Op, operands: []value{left, right}, guarded: r.steps[first:]}
	return both
}

// check adds a step for a condition that must have its outcome. `a || b` that must be false is two checks.
func (r *replay) check(v value, outcome bool) {
	switch {
	case !v.fromProject:
	case v.logic != nil && v.logic.operator == token.NOT:
		r.check(v.logic.operands[0], !outcome)
	case v.logic != nil && outcome == (v.logic.operator == token.LAND):
		// The right operand runs unless the test fails.
		for _, guarded := range v.logic.guarded {
			if guarded.branches == len(r.branches)+1 {
				guarded.control, guarded.branches = r.control(), len(r.branches)
			}
		}
		for _, operand := range v.logic.operands {
			r.check(operand, outcome)
		}
	default:
		checked := r.describe(v)
		checked.id, checked.form = hashOf(checked.id, outcome), hashOf(checked.form, outcome)
		r.addStep(checkStep, "", checked)
	}
}

// choose replays the condition of a statement. It runs ifTrue or ifFalse, and either may be nil.
func (r *replay) choose(statement ast.Stmt, e ast.Expr, ifTrue, ifFalse []ast.Stmt) (outcome bool) {
	v, outcome := r.condition(e)
	if !v.fromProject {
		return outcome
	}
	taken, other := ifTrue, ifFalse
	if !outcome {
		taken, other = ifFalse, ifTrue
	}
	if r.failsTest(other) {
		r.check(v, outcome)
		return outcome
	}
	decision := r.describe(v)
	decision.id = hashOf(decision.id, outcome)
	if len(taken) == 0 && r.onlySkips(other) {
		r.open(&branch{id: decision.id})
	} else {
		r.openBranch(statement, decision)
	}
	return outcome
}

func (r *replay) testingCallIn(statement ast.Stmt) testingCall {
	if expression, ok := statement.(*ast.ExprStmt); ok {
		if call, ok := expression.X.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && r.isRealTest(method.X, r.scope) {
				return testingCalls[method.Sel.Name]
			}
		}
	}
	return otherTestingCall
}

func (r *replay) onlySkips(statements []ast.Stmt) bool {
	return len(statements) > 0 && r.testingCallIn(statements[0]) == skippingCall
}

// failsTest says whether some statements fail the real test on no condition.
func (r *replay) failsTest(statements []ast.Stmt) bool {
	for _, statement := range statements {
		if r.testingCallIn(statement) == failingCall {
			return true
		}
		if call := r.alwaysFails([]ast.Stmt{statement}); call != nil && r.endsTest(call) {
			return true
		}
		if jumps(statement) || r.maySkip(statement) {
			break
		}
	}
	return false
}

// endsTest is for a call that always fails something, which may be a fake of testing.T.
func (r *replay) endsTest(call *ast.CallExpr) bool {
	callee := r.used(nameOf(call.Fun))
	if _, isPanic := callee.(*types.Builtin); isPanic || pathOf(callee) == "log" {
		return true
	}
	return len(call.Args) > 0 && r.isRealTest(call.Args[0], r.scope) && !r.maySkip(call)
}

// openBranch adds a step for a decision whose other outcome the log does not show.
func (r *replay) openBranch(statement ast.Stmt, decision term) {
	extent, code := r.extentOf(statement)
	for _, open := range r.branches {
		if open.frame == r.frame && open.code != nil && (open.extent == extent || open.extent == r.frame.body) {
			return
		}
	}
	governed := r.describeCode(statement, code...)
	whole := combine("branch", decision, governed)
	whole.id = r.owner.numbered(whole.id)
	whole.form = hashOf("branch", decision.form)
	r.noteRead(governed, false)
	r.addStep(checkStep, "", whole)
	r.open(&branch{id: whole.id, extent: extent, code: code})
	for _, node := range code {
		if r.maySkip(node) {
			r.open(&branch{id: whole.id})
			break
		}
	}
	for _, node := range code {
		if r.hasEffects(node) {
			r.overwrite(governed.reach, whole)
			r.owner.world = hashOf(r.owner.world, whole.id)
			break
		}
	}
}

// extentOf gives the code whose course a statement's condition decides.
func (r *replay) extentOf(statement ast.Stmt) (extent ast.Node, code []ast.Node) {
	around := r.frame.statements
	for i := len(around) - 1; i >= 0; i-- {
		if around[i].Pos() <= statement.Pos() && !leaves(around[i], false, false) {
			return around[i], []ast.Node{around[i]}
		}
	}
	for _, later := range r.frame.body.List {
		if later.End() > statement.Pos() {
			code = append(code, later)
		}
	}
	return r.frame.body, code
}

// leaves says whether a statement has a jump out of itself.
func leaves(statement ast.Node, isInLoop, isInSwitch bool) (found bool) {
	switch statement.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		isInLoop = true
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		isInSwitch = true
	}
	ast.Inspect(statement, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = true
		case *ast.BranchStmt:
			staysInside := isInLoop || isInSwitch && node.Tok != token.CONTINUE
			found = found || node.Label != nil || !staysInside
		case ast.Stmt:
			if node != statement {
				found = found || leaves(node, isInLoop, isInSwitch)
				return false
			}
		}
		return !found
	})
	return found
}

// closeBranches ends those of some code. What that code may assign depends on them from now on.
func (r *replay) closeBranches(extent ast.Node) (closed []value) {
	var open []*branch
	for _, b := range r.branches {
		if b.extent != extent || b.frame != r.frame {
			open = append(open, b)
			continue
		}
		decision := value{term: term{id: b.id, form: hashOf("branch"), fromProject: true}}
		closed = append(closed, decision)
		for _, variable := range r.assignedIn(b.code...) {
			if m := r.scope.find(variable); m != nil && !isDeclaredIn(variable, extent) {
				assigned := place{memory: m}
				r.store(assigned, r.derive("after", decision, r.load(assigned)))
			}
		}
	}
	r.branches = open
	return closed
}
