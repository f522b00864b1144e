// Compiled into package testing: gives each test a scope, and notes how it ends.

package testing

import (
	"time"
	_ "unsafe"
)

//go:linkname norenNewScope runtime.norenNewScope
func norenNewScope(name string, parent uint32) uint32

//go:linkname norenEnter runtime.norenEnter
func norenEnter(scope uint32) uint32

//go:linkname norenSetSerial runtime.norenSetSerial
func norenSetSerial(scope uint32, serial bool)

//go:linkname norenSetFailed runtime.norenSetFailed
func norenSetFailed(scope uint32)

//go:linkname norenEnd runtime.norenEnd
func norenEnd(scope, outcome uint32, nanoseconds int64)

//go:linkname norenAddNote runtime.norenAddNote
func norenAddNote(kind, scope, process, time uint32, text string)

//go:linkname norenLookAtVariables runtime.norenLookAtVariables
func norenLookAtVariables(scope uint32, isOfSubtest bool)

//go:linkname norenNoteName runtime.norenNoteName
func norenNoteName()

// Kinds of note.
const (
	norenHosts   = 2
	norenOrdered = 3
)

const (
	norenPassed = 1 + iota
	norenFailed
	norenSkipped
)

// norenTest is a field of every T and F.
type norenTest struct {
	scope  uint32
	serial bool
	// changer is the scope that a change to a variable counts for. While tests run in parallel, it
	// is their parent's, and 0 for test functions.
	changer uint32
	parent  *norenTest
}

// parent is nil for a test function.
func (test *norenTest) begin(name string, parent *norenTest) (previous uint32) {
	if parent == nil {
		parent = &norenTest{}
	}
	test.open(name, parent)
	test.serial = true
	norenSetSerial(test.scope, true)
	return norenEnter(test.scope)
}

func (test *norenTest) open(name string, parent *norenTest) {
	test.scope, test.parent = norenNewScope(name, parent.scope), parent
	test.changer = test.scope
	if parent.changer != parent.scope {
		test.changer = parent.changer
	}
	test.lookAtVariables(parent.changer)
}

func (test *norenTest) lookAtVariables(changer uint32) {
	if test.scope != 0 {
		norenLookAtVariables(changer, test.parent.scope != 0)
	}
}

func (test *norenTest) goParallel() {
	test.lookAtVariables(test.changer)
	if test.scope != 0 {
		test.changer = test.parent.changer
	}
	test.leaveSerial()
}

func (test *norenTest) leaveSerial() {
	if test.serial {
		test.serial = false
		norenSetSerial(test.scope, false)
	}
}

func (test *norenTest) end(outcome uint32, duration time.Duration) {
	test.lookAtVariables(test.changer)
	norenEnd(test.scope, outcome, int64(duration))
	test.leaveSerial()
}

func (c *common) norenBegin() {
	// The root of all tests has no name. synctest.Test, and fuzzing, run a T under its parent's.
	if c.parent != nil && c.name != "" && c.name != c.parent.name {
		c.noren.begin(c.name, &c.parent.noren)
	}
}

func (c *common) norenReport() {
	switch {
	case c.Failed():
		c.noren.end(norenFailed, c.duration)
	case c.Skipped():
		c.noren.end(norenSkipped, c.duration)
	default:
		c.noren.end(norenPassed, c.duration)
	}
}

// An example runs on the main goroutine, which must leave its scope afterwards.
func norenExample(name string, passed *bool) (end func()) {
	var test norenTest
	previous, began := test.begin(name, nil), time.Now()
	return func() {
		outcome := uint32(norenFailed)
		if *passed {
			outcome = norenPassed
		}
		test.end(outcome, time.Since(began))
		norenEnter(previous)
	}
}
