// The part of the recorder, in package runtime, that only `noren run` needs.

package runtime

import (
	"internal/runtime/atomic"
	_ "unsafe"
)

func norenBeforeRegister() {}
func norenAfterRegister()  {}

func norenFolder() string { return gogetenv("NOREN_RECORDS") }

// Counting from 0 puts a process's file before those of the processes that it starts.
func norenFirstNumber() uint32 { return 0 }

// go test runs each package's tests in its folder, and says so in PWD.
func norenDescribeProcess() {
	norenPutText(norenStarter, gogetenv("NOREN_STARTER"))
	norenPutText(norenLabel, gogetenv("PWD"))
}

// norenSetSerial notes that a test's parent has begun, or ceased, to wait for it.
//
//go:linkname norenSetSerial
func norenSetSerial(scope uint32, serial bool) {
	if scope == 0 {
		return
	}
	lock(&norenLock)
	parent := noren[scope+norenParent]
	if serial {
		noren[parent+norenWaitsFor]++
	} else {
		noren[parent+norenWaitsFor]--
	}
	atomic.Store(&noren[parent+norenSubtests], noren[parent+norenSubtests]^scope)
	atomic.Store(&noren[parent+norenHandsOn], noren[parent+norenWaitsFor]|noren[parent+norenOutcome])
	unlock(&norenLock)
}

// norenSetFailed is apart from norenEnd because a test that panics never ends.
//
//go:linkname norenSetFailed
func norenSetFailed(scope uint32) {
	if scope != 0 {
		noren[scope+norenFailed] = 1
	}
}

//go:linkname norenEnd
func norenEnd(scope, outcome uint32, nanoseconds int64) {
	if scope != 0 {
		noren[scope+norenDuration], noren[scope+norenDuration+1] = uint32(nanoseconds), uint32(nanoseconds>>32)
		atomic.Store(&noren[scope+norenOutcome], outcome)
		atomic.Store(&noren[scope+norenHandsOn], 1)
	}
}

// norenWhere gives the file and the scope that a process started now should count for.
//
//go:linkname norenWhere
func norenWhere() (file, scope uint32, recording bool) {
	if noren == nil || norenOff {
		return 0, 0, false
	}
	return norenNumber, norenWorkingFor(getg().noren), true
}
