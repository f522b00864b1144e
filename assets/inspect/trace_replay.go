package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// This file replays a test function and its subtests from their logs. The result is each test's
// steps, whose ids are equal only where two tests give the project the same values, or check the
// same values in the same way.
//
// A condition on a result whose other outcome does not simply fail the test opens a branch. The
// way not taken was never seen, so a branch is compared by all the code that it governs. A step
// inside a branch is equal only to one inside the same branch. So a test that may return, skip or
// recover early stands in for no test that does not.

// These bound the replay of one test.
const (
	mostSteps = 2_000
	mostWork  = 2_000_000
)

type stepKind string

const (
	callStep  stepKind = "call"
	checkStep stepKind = "check"
	// readStep is a read that may crash, or whose result depends on the calls before it.
	readStep stepKind = "read"
)

// obstacle is why a test cannot be compared. src/model/trace.rs has these names.
type obstacle string

const (
	concurrency obstacle = "concurrency"
	tooLarge    obstacle = "too_large"
	notPassed   obstacle = "not_passed"
	unknownCode obstacle = "unknown_code"
)

type step struct {
	kind stepKind
	name string
	term
	// control stands for the branches that the step runs in, and branches counts them.
	control  uint64
	branches int
	owner    *owner
	position token.Pos
}

// owner is a test, or else a row or a round of a loop that will start one.
type owner struct {
	parent   *owner
	children []*owner
	// log is nil for a row.
	log      *testLog
	obstacle obstacle
	// stoppedAt is where the replay met the obstacle.
	stoppedAt  token.Pos
	isParallel bool
	// isNeeded says whether another test uses what this one wrote.
	isNeeded bool

	// world stands for the calls that may have changed files or a library's state, and calls for all.
	world, calls uint64
	environment  uint64
	// firstWorld is the world in which a row was made.
	firstWorld uint64
	isResumed  bool
	counts     map[uint64]int
	variables  map[string]*memory
	cleanups   []pendingCall
	steps      int
	work       int
}

func (o *owner) newChild() *owner {
	child := &owner{
		parent: o, world: o.world, firstWorld: o.world, calls: o.calls, environment: o.environment,
		counts: map[uint64]int{}, variables: map[string]*memory{},
	}
	o.children = append(o.children, child)
	return child
}

// resume gives the owner of a round of a loop, which is its row's if it has one.
func (o *owner) resume(row *owner) *owner {
	if row == nil || row.parent != o || row.isResumed {
		return o.newChild()
	}
	row.isResumed = true
	row.calls = hashOf(o.calls, row.calls)
	if row.world == row.firstWorld {
		row.world = o.world
	} else {
		row.world = hashOf(o.world, row.world)
	}
	return row
}

// test gives the innermost test at or above an owner.
func (o *owner) test() *owner {
	for o.log == nil {
		o = o.parent
	}
	return o
}

func (o *owner) isAtOrAbove(other *owner) bool {
	for other != nil && other != o {
		other = other.parent
	}
	return other != nil
}

// isUsedBy notes that a reader depends on what this owner did.
func (o *owner) isUsedBy(reader *owner) {
	for ; o != nil && !o.isAtOrAbove(reader); o = o.parent {
		o.isNeeded = true
	}
}

// numbered tells the second of two equal things in a test from the first.
func (o *owner) numbered(id uint64) uint64 {
	o.counts[id]++
	count := 0
	for ; o != nil; o = o.parent {
		count += o.counts[id]
	}
	return hashOf(id, count)
}

// state is where a replay is.
type state struct {
	owner    *owner
	log      *testLog
	frame    *frame
	scope    *scope
	branches []*branch
	position token.Pos
}

type replay struct {
	*traceIndex
	state
	logs  map[string]*testLog
	steps []*step
}

// replayFunction gives the owner of a test function, and its steps and its subtests' in order.
func replayFunction(index *traceIndex, logs map[string]*testLog, function *types.Func) (*owner, []*step) {
	r := &replay{traceIndex: index, logs: logs}
	r.owner, r.frame = &owner{}, &frame{}
	return r.runTest(logs[function.Name()], value{function: &functionValue{declared: function}}), r.steps
}

func (r *replay) runSubtest(function value) {
	if started, ok := r.log.take("subtest", 0); ok && r.logs[started.Name] != nil {
		if test := r.runTest(r.logs[started.Name], function); test.obstacle == "" || test.log.isAtEnd() {
			return
		}
	}
	// A subtest that was not followed may have written all that it can reach.
	unseen := r.describe(function)
	unseen.id = hashOf(r.log.Name, r.log.next)
	r.overwrite(unseen.reach, unseen)
	r.addStep(callStep, "t.Run", term{id: unseen.id, form: unseen.id})
}

func (r *replay) runTest(log *testLog, function value) (test *owner) {
	outer := r.state
	test = r.owner.newChild()
	test.log, test.environment = log, log.Environment
	r.owner, r.log = test, log
	defer func() {
		// Any other panic is code that the replay does not know, too.
		if recover() != nil && test.obstacle == "" {
			test.obstacle, test.stoppedAt = unknownCode, r.position
		}
		r.state = outer
	}()
	if log.IsFull {
		r.giveUp(tooLarge)
	} else if r.syntaxOf(function.function) == nil {
		r.giveUp(unknownCode)
	}
	t := value{term: term{id: hashOf("t")}, isTest: true}
	r.callTestCode(pendingCall{function: function, arguments: []value{t}}, true)
	for len(test.cleanups) > 0 {
		last := len(test.cleanups) - 1
		cleanup := test.cleanups[last]
		test.cleanups = test.cleanups[:last]
		r.invoke(cleanup)
	}
	// A parent fails with any of its subtests, and has still done its part for the others.
	if !log.Passed && len(test.children) == 0 {
		r.giveUp(notPassed)
	}
	return test
}

func (r *replay) giveUp(reason obstacle) {
	test := r.owner.test()
	test.obstacle, test.stoppedAt = reason, r.position
	panic(reason)
}

func (r *replay) spend() {
	test := r.owner.test()
	if test.work++; test.work > mostWork {
		r.giveUp(tooLarge)
	}
}

func (r *replay) addStep(kind stepKind, name string, t term) {
	// The initializer of a package variable is no part of a test.
	if r.log == nil {
		return
	}
	if r.owner.steps++; r.owner.steps > mostSteps {
		r.giveUp(tooLarge)
	}
	t.reach = nil
	r.steps = append(r.steps, &step{
		kind: kind, name: name, term: t,
		control: r.control(), branches: len(r.branches), owner: r.owner, position: r.position,
	})
}

func (x *traceIndex) hasSite(kind siteKind, node ast.Node) bool {
	return x.numbers[traceSite{kind: kind, node: node}] != 0
}

func (r *replay) takeIf(event string, kind siteKind, node ast.Node) bool {
	_, ok := r.log.take(event, r.numbers[traceSite{kind: kind, node: node}])
	return ok
}

// take gives a probe's value. The log lacks the probe if a panic left the path.
func (r *replay) take(event string, kind siteKind, node ast.Node) uint64 {
	taken, ok := r.log.take(event, r.numbers[traceSite{kind: kind, node: node}])
	if !ok {
		r.giveUp(unknownCode)
	}
	return taken.Value
}
