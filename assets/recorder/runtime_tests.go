// The part of the recorder, in package runtime, that only tests need.

package runtime

import (
	"internal/runtime/atomic"
	_ "unsafe"
)

func norenBeforeRegister() {}
func norenAfterRegister()  {}

// The linker sets these, so that a child with a fresh environment records too, and sees no variable of ours.
var (
	norenLinkedFolder string
	norenProgram      string
	norenStartFile    string
)

var norenOwnNumber, norenParentNumber uint32

func norenFolder() string {
	// This process is about to start again, under its supervisor.
	if norenExists(norenStartFile) {
		return ""
	}
	if folder := gogetenv("NOREN_RECORDS"); folder != "" {
		return folder
	}
	// A program that a test built may outlive the run.
	if !norenExists(norenLinkedFolder) {
		return ""
	}
	return norenLinkedFolder
}

func norenExists(path string) bool {
	if path == "" || len(path) >= len(norenPath) {
		return false
	}
	norenPath[copy(norenPath[:], path)] = 0
	file := open(&norenPath[0], 0, 0)
	if file >= 0 {
		closefd(file)
	}
	return file >= 0
}

// Counting from 0 puts a process's file before those of the processes that it starts.
func norenFirstNumber() uint32 { return 0 }

// go test runs each package's tests in its folder, and says so in PWD. A process that has lost the
// environment gets no label, and is known by its number.
func norenDescribeProcess() {
	norenPutText(norenStarter, gogetenv("NOREN_STARTER"))
	if gogetenv("NOREN_RECORDS") != "" {
		norenPutText(norenLabel, gogetenv("PWD"))
	}
	noren[norenIdentity], noren[norenIdentity+1] = norenOwnNumber, norenParentNumber
	noren[norenIdentity+2] = norenNow()
}

// norenIdentify may come before or after the record is opened.
//
//go:linkname norenIdentify
func norenIdentify(own, parent uint32) {
	norenOwnNumber, norenParentNumber = own, parent
	if noren != nil && !norenOff {
		noren[norenIdentity], noren[norenIdentity+1] = own, parent
	}
}

// norenNow gives milliseconds, on a clock that all processes share.
//
//go:linkname norenNow
func norenNow() uint32 { return uint32(nanotime() / 1e6) }

//go:linkname norenStart
func norenStart() (file string, words []string) { return norenStartFile, argslice }

//go:linkname norenIsUncounted
func norenIsUncounted(importPath interface{}) (_ struct{}) {
	const kind = 6
	norenAddNote(kind, 0, 0, 0, importPath.(string))
	return
}

//go:linkname norenPaths
func norenPaths() (program, records string) { return norenProgram, norenLinkedFolder }

// norenAddNote adds to a list of things that are known of scopes. src/format/record/notes.rs has the kinds.
//
//go:linkname norenAddNote
func norenAddNote(kind, scope, process, time uint32, text string) {
	lock(&norenLock)
	if norenOpen() {
		if item := norenAllocate(7); item != 0 {
			noren[item+2], noren[item+3], noren[item+4] = scope, process, time
			norenPutText(item+5, text)
			norenLink(norenNotes, item, kind)
		}
	}
	unlock(&norenLock)
}

const (
	norenOpened       = 4
	norenTooManyOpens = 5
	norenMostOpens    = 1 << 15
)

// A hash of each scope and path that has a note. It is never more than half full.
var (
	norenOpenKeys  [2 * norenMostOpens]uint64
	norenOpenCount int
)

// norenAddOpen notes a file once for each scope. The folder is empty if the name is absolute.
//
//go:linkname norenAddOpen
func norenAddOpen(folder, name string) {
	_, scope, recording := norenWhere()
	if !recording {
		return
	}
	key := norenHash(norenHash(uint64(scope), folder), name) | 1<<63
	lock(&norenLock)
	at := int(key % uint64(len(norenOpenKeys)))
	for norenOpenKeys[at] != 0 && norenOpenKeys[at] != key {
		at = (at + 1) % len(norenOpenKeys)
	}
	earlier := norenOpenCount
	isNew := norenOpenKeys[at] == 0 && earlier <= norenMostOpens
	if isNew {
		norenOpenKeys[at] = key
		norenOpenCount++
	}
	unlock(&norenLock)
	switch {
	case !isNew:
	case earlier == norenMostOpens:
		norenAddNote(norenTooManyOpens, scope, 0, 0, "")
	default:
		norenAddNote(norenOpened, scope, 0, 0, folder+"/"+name)
	}
}

func norenHash(hash uint64, text string) uint64 {
	const prime = 1099511628211
	hash *= prime
	for i := 0; i < len(text); i++ {
		hash = (hash ^ uint64(text[i])) * prime
	}
	return hash
}

// norenCountOnces counts the sync.Once functions that this goroutine is in. Another order of the
// tests could give that work to another test.
//
//go:linkname norenCountOnces
func norenCountOnces(change int32) { getg().norenOnces += uint32(change) }

// norenSetSerial notes that a test's parent has begun, or ceased, to wait for it.
//
//go:linkname norenSetSerial
func norenSetSerial(scope uint32, serial bool) {
	if scope == 0 {
		return
	}
	lock(&norenLock)
	parent := noren[scope+norenParent]
	norenForget()
	if serial {
		noren[parent+norenWaitsFor]++
		noren[parent+norenHasSubtest] = 1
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
	lock(&norenLock)
	recording = norenOpen()
	unlock(&norenLock)
	if !recording {
		return 0, 0, false
	}
	return norenNumber, norenWorkingFor(getg().noren), true
}

// norenTouch notes, for `noren run --pairs`, that an access to some data follows the test's last write of it.
// Counter 2*data has that write, and counter 2*access+1 the list of the writes that the access has followed.
//
//go:linkname norenTouch
func norenTouch(data, access uint32, writes bool) (_ struct{}) {
	if noren == nil || norenOff {
		return
	}
	scope := norenWorkingFor(getg().noren)
	last, list := norenProbeSlot(scope+norenOrders, 2*data), norenProbeSlot(scope+norenOrders, 2*access+1)
	if last == 0 || list == 0 {
		return
	}
	// A subtest starts from what its parents wrote.
	for above := scope; noren[last] == 0 && above != 0; {
		above = noren[above+norenParent]
		if slot := norenProbeSlot(above+norenOrders, 2*data); slot != 0 {
			noren[last] = noren[slot]
		}
	}
	write := noren[last]
	if writes {
		noren[last] = access
	}
	if norenIsListed(list, write) {
		return
	}
	lock(&norenLock)
	if item := norenAllocate(2); item != 0 {
		norenLink(list, item, write)
	}
	unlock(&norenLock)
	return
}

// An item of a list starts with the next one and its key.
func norenIsListed(list, key uint32) bool {
	for item := atomic.Load(&noren[list]); item != 0; item = noren[item] {
		if noren[item+1] == key {
			return true
		}
	}
	return false
}

// The lock is held.
func norenLink(list, item, key uint32) {
	noren[item], noren[item+1] = noren[list], key
	atomic.Store(&noren[list], item)
}

// norenProbeSlot gives the place of a counter in the scope that a field points to, or 0 if there is no room.
func norenProbeSlot(field, n uint32) uint32 {
	if table := norenTable(field, norenScope); table != 0 {
		if middle := norenTable(table+norenCounters+n>>12, 128); middle != 0 {
			if page := norenTable(middle+n>>5&127, 32); page != 0 {
				return page + n&31
			}
		}
	}
	return 0
}
