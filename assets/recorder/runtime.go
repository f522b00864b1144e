// The recorder's core, which noren compiles into package runtime.
//
// Each goroutine carries a scope: a test, or 0 for none. Counters live in a file that is mapped into
// memory, so a process that dies loses nothing. Nothing here uses the Go heap, which keeps tests that
// count allocations passing. src/format/record.rs reads the file.

package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// The file is addressed in 32-bit words. A text takes two: its place and its length in bytes.
// These are the fields of a scope. Scope 0 is at word 0, and has the magic number in its first two.
const (
	norenNext       = 0
	norenParent     = 1
	norenOutcome    = 2
	norenHandsOn    = 3 // Not 0 if hits may belong to another scope: it has ended, or waits for a subtest.
	norenDuration   = 4 // Nanoseconds, in two words.
	norenName       = 6
	norenInferred   = 8 // A second scope, for hits that were handed to this one or made in a sync.Once.
	norenFailed     = 9
	norenWaitsFor   = 10 // How many serial subtests are running.
	norenSubtests   = 11 // Their scopes, XORed: while there is one, this is it.
	norenOrders     = 12 // Another scope, whose counters hold the order of accesses to shared data.
	norenFacts      = 13 // And one whose counters hold facts.
	norenEvents     = 14 // And one for the places in its own code that a test executed.
	norenHasSubtest = 15 // 1 once a subtest has begun.
	norenCounters   = 16 // Counter n is at [n>>12][n>>5&127][n&31], allocated on first use.
	norenScope      = norenCounters + 256
)

// The header follows scope 0.
const (
	norenScopes   = norenScope + 0
	norenPackages = norenScope + 1
	norenStarter  = norenScope + 2 // "file:scope" of the test that started this process.
	norenLabel    = norenScope + 4 // The folder of the tests, or the scope that a whole program counts for.
	norenFull     = norenScope + 6
	norenRefused  = norenScope + 7 // Requests whose scope name was over a limit.
	norenStarted  = norenScope + 8 // Seconds since 1970, then nanoseconds.
	norenNotes    = norenScope + 10
	norenIdentity = norenScope + 11 // The process's number, its parent's, and the time of its start.
	norenHeader   = norenScope + 16
)

const (
	norenWords     = 1 << (26 + 4*(^uintptr(0)>>63))
	norenFewWords  = 1 << 25
	norenMaxBlocks = 1 << 20
)

// norenPackage is declared again in every instrumented package.
type norenPackage struct {
	base, blocks uint32
	metadata     string
}

var (
	noren         *[norenWords]uint32
	norenLock     mutex
	norenOff      bool // There is no file, or no more room in it.
	norenFile     int32
	norenNumber   uint32
	norenUsed     uint32
	norenWritten  uint32
	norenMapped   uintptr = norenWords
	norenNextBase uint32  = 32 // Not 0, which marks a package as unregistered.
	norenZeros    [1 << 16]byte
	norenPath     [4096]byte
)

// norenHit counts one run of a block. Its result has no size, so the caller stores nothing.
//
//go:linkname norenHit
//go:nosplit
func norenHit(p *norenPackage, block uint32) (_ struct{}) {
	const mask = uint32(norenWords - 1) // Spares the bounds checks.
	if base := p.base; base != 0 {
		gp := getg()
		words, scope, n := noren, gp.noren, base+block
		if middle := words[(scope+norenCounters+n>>12)&mask]; middle != 0 && words[(scope+norenHandsOn)&mask]|gp.norenOnces == 0 {
			if page := words[(middle+n>>5&127)&mask]; page != 0 {
				norenIncrement(&words[(page+n&31)&mask])
				return
			}
		}
	}
	norenHitSlowly(p, block)
	return
}

// A race between two goroutines of one test can lose a count, but never makes one zero.
func norenIncrement(counter *uint32) {
	if next := *counter + 1; next != 0 {
		*counter = next
	}
}

func norenHitSlowly(p *norenPackage, block uint32) {
	if atomic.Load(&p.base) == 0 && !norenRegister(p) {
		return
	}
	own, n := getg().noren, p.base+block
	scope := norenWorkingFor(own)
	isInOnce := scope != 0 && getg().norenOnces != 0
	if scope != own || noren[own+norenOutcome] != 0 || isInOnce {
		if scope = norenTable(scope+norenInferred, norenScope); scope == 0 {
			return
		}
	}
	if middle := norenTable(scope+norenCounters+n>>12, 128); middle != 0 {
		if page := norenTable(middle+n>>5&127, 32); page != 0 {
			norenIncrement(&noren[page+n&31])
		}
	}
}

// norenWorkingFor gives the innermost serial test that is running below a goroutine's own scope, or
// below its nearest ancestor that has not ended. A shared server or pool is working for that test.
func norenWorkingFor(own uint32) uint32 {
	scope := own
	for scope != 0 && noren[scope+norenOutcome] != 0 {
		scope = noren[scope+norenParent]
	}
	for noren[scope+norenHandsOn] != 0 {
		// The lock is not held, so the two fields must be seen to agree.
		subtest := atomic.Load(&noren[scope+norenSubtests])
		if noren[scope+norenWaitsFor] != 1 || subtest <= scope || subtest >= norenUsed-norenParent || noren[subtest+norenParent] != scope {
			break
		}
		scope = subtest
	}
	if scope == 0 {
		return own
	}
	return scope
}

// norenTable gives the table that a word points to, allocating it if need be. It is 0 if there is no room.
func norenTable(at, words uint32) uint32 {
	if table := atomic.Load(&noren[at]); table != 0 || norenOff {
		return table
	}
	lock(&norenLock)
	if noren[at] == 0 {
		atomic.Store(&noren[at], norenAllocate(words))
	}
	unlock(&norenLock)
	return noren[at]
}

// The file grows by writing, so that a full disk is an error here and not a SIGBUS later.
func norenAllocate(words uint32) uint32 {
	for !norenOff && norenWritten-norenUsed < words {
		size := int32(len(norenZeros))
		if uintptr(norenWritten)+uintptr(size) > norenMapped || write1(uintptr(norenFile), unsafe.Pointer(&norenZeros), size) != size {
			norenGiveUp("the record cannot grow")
		} else {
			norenWritten += uint32(size) / 4
		}
	}
	if norenOff {
		return 0
	}
	norenUsed += words
	return norenUsed - words
}

func norenGiveUp(why string) {
	if norenWritten != 0 {
		noren[norenFull] = 1
	}
	if !norenOff {
		print("noren: ", why, "; the program runs on, but its coverage is incomplete\n")
	}
	norenOff = true
}

func norenPutText(at uint32, text string) {
	if place := norenAllocate(uint32(len(text))/4 + 1); place != 0 {
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&noren[place])), len(text)), text)
		noren[at], noren[at+1] = place, uint32(len(text))
	}
}

// norenOpen makes this process's file on first use, and says whether recording is on. The lock is held.
func norenOpen() bool {
	if noren != nil || norenOff {
		return !norenOff
	}
	folder := norenFolder()
	if folder == "" {
		norenOff = true
		return false
	}
	if !norenCreate(folder) {
		norenGiveUp("cannot create a record in its folder")
		return false
	}
	const shared = 1
	memory, errno := mmap(nil, norenMapped*4, _PROT_READ|_PROT_WRITE, shared, norenFile, 0)
	if errno != 0 {
		// Address space may be limited, and most records need little.
		norenMapped = norenFewWords
		memory, errno = mmap(nil, norenMapped*4, _PROT_READ|_PROT_WRITE, shared, norenFile, 0)
	}
	if errno != 0 {
		norenGiveUp("cannot map the record")
		return false
	}
	*(*uintptr)(unsafe.Pointer(&noren)) = uintptr(memory) // No write barrier: it is not Go's memory.
	if norenAllocate(norenHeader); !norenOff {
		norenDescribeProcess()
		copy((*[8]byte)(memory)[:], "noren\x00\x00\x01")
	}
	return !norenOff
}

// norenCreate takes the first free name from norenFirstNumber on.
func norenCreate(folder string) bool {
	const digits, attempts = 8, 100000
	flags := int32(0x2 | 0x40 | 0x80 | 0x80000) // O_RDWR, O_CREAT, O_EXCL, O_CLOEXEC
	if GOOS == "darwin" {
		flags = 0x2 | 0x200 | 0x800 | 0x1000000
	}
	if len(folder) > len(norenPath)-32 {
		return false
	}
	name := norenPath[copy(norenPath[:], folder):]
	copy(name, "/00000000.record\x00")
	norenNumber = norenFirstNumber()
	for attempt := 0; attempt < attempts; attempt++ {
		for i, n := digits, norenNumber; i > 0; i, n = i-1, n>>4 {
			name[i] = "0123456789abcdef"[n&15]
		}
		if norenFile = open(&norenPath[0], flags, 0o644); norenFile >= 0 {
			return true
		}
		taken := open(&norenPath[0], 0, 0)
		if taken < 0 {
			return false
		}
		closefd(taken)
		norenNumber++
	}
	return false
}

// norenRegister stores a package's table of blocks, and says whether it has counters.
//
//go:linkname norenRegister
func norenRegister(p *norenPackage) bool {
	if norenOff {
		return false
	}
	norenBeforeRegister()
	lock(&norenLock)
	if p.base == 0 && norenOpen() {
		if norenNextBase+p.blocks > norenMaxBlocks {
			norenGiveUp("the program has over a million blocks")
		} else if entry := norenAllocate(4); entry != 0 {
			if norenPutText(entry+2, p.metadata); !norenOff {
				noren[entry], noren[entry+1] = noren[norenPackages], norenNextBase
				atomic.Store(&noren[norenPackages], entry)
				atomic.Store(&p.base, norenNextBase)
				norenNextBase += p.blocks
			}
		}
	}
	unlock(&norenLock)
	norenAfterRegister()
	return p.base != 0
}

// norenNewScope gives 0 if recording is off.
//
//go:linkname norenNewScope
func norenNewScope(name string, parent uint32) (scope uint32) {
	lock(&norenLock)
	if norenOpen() {
		if scope = norenAllocate(norenScope); scope != 0 {
			if norenPutText(scope+norenName, name); norenOff {
				unlock(&norenLock)
				return 0
			}
			noren[scope+norenNext], noren[scope+norenParent] = noren[norenScopes], parent
			atomic.Store(&noren[norenScopes], scope)
		}
	}
	unlock(&norenLock)
	return scope
}

// norenEnter moves this goroutine into a scope, and gives the one that it was in.
//
//go:linkname norenEnter
func norenEnter(scope uint32) (previous uint32) {
	gp := getg()
	previous, gp.noren = gp.noren, scope
	return previous
}

func norenInherit(child, parent *g) {
	child.noren, child.norenOnces = 0, 0
	if parent.noren != 0 && !isSystemGoroutine(child, false) {
		child.noren = parent.noren
	}
	norenInheritTracing(child, parent)
}
