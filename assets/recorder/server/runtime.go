// The part of the recorder, in package runtime, that only `noren build` needs.

package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// Names come from outside, so both their length and their number are capped.
const (
	norenLongestName = 256
	norenMostNames   = 10000
)

var (
	norenStage     uint32 // 1 while the first package registers, and 2 after it.
	norenRecords   string
	norenProcess   uint32
	norenField     = "Noren-Scope"
	norenSources   string
	norenNamesLock mutex
	norenNameCount int
	norenNames     [1 << 14]uint32 // Scopes, by the hash of their name. Always partly empty.
)

//go:linkname norenMakeFolder syscall.norenMakeFolder
func norenMakeFolder(store string) (records string, process int)

//go:linkname norenHold syscall.norenHold
func norenHold(file int)

// These two make system calls that the lock must not be held for.
func norenBeforeRegister() {
	if atomic.Cas(&norenStage, 0, 1) {
		store := gogetenv("NOREN_DIR")
		if store == "" {
			store = ".noren"
		}
		records, process := norenMakeFolder(store)
		norenRecords, norenProcess = records, uint32(process)
	}
}

func norenAfterRegister() {
	if atomic.Cas(&norenStage, 1, 2) && !norenOff {
		norenHold(int(norenFile))
	}
}

func norenFolder() string { return norenRecords }

// Records of several machines get copied into one folder, so their names should differ.
func norenFirstNumber() uint32 {
	seconds, nanoseconds, _ := time_now()
	return uint32(nanoseconds)*2654435761 ^ uint32(seconds)*40503 ^ norenProcess<<16
}

func norenDescribeProcess() {
	seconds, nanoseconds, _ := time_now()
	noren[norenStarted], noren[norenStarted+1] = uint32(seconds), uint32(nanoseconds)
	if name := gogetenv("NOREN_SCOPE"); len(name) > norenLongestName {
		noren[norenRefused]++
	} else {
		norenPutText(norenLabel, name)
	}
}

// norenConfigure is called by package main. Keeping the sources keeps the linker from dropping them.
//
//go:linkname norenConfigure
func norenConfigure(field, sources string) bool {
	norenField, norenSources = field, sources
	return len(norenSources) > 0 && norenSources[0] == 0
}

//go:linkname norenFieldName
func norenFieldName() string { return norenField }

// norenServe moves this goroutine into the scope with a name, and gives the one that it was in.
//
//go:linkname norenServe
func norenServe(name string) (previous uint32) {
	if name == "" || norenWritten == 0 {
		return norenEnter(0)
	}
	scope := uint32(0)
	if len(name) <= norenLongestName {
		if scope = atomic.Load(norenSlotOf(name)); scope == 0 || norenNameOf(scope) != name {
			scope = norenAddName(name)
		}
	}
	if scope == 0 {
		atomic.Xadd(&noren[norenRefused], 1)
	}
	return norenEnter(scope)
}

func norenAddName(name string) uint32 {
	lock(&norenNamesLock)
	slot := norenSlotOf(name)
	if *slot == 0 && norenNameCount < norenMostNames {
		if scope := norenNewScope(name, 0); scope != 0 {
			norenNameCount++
			atomic.Store(slot, scope)
		}
	}
	scope := *slot
	unlock(&norenNamesLock)
	return scope
}

// norenSlotOf gives the slot that has a name, or the empty one where it would go.
func norenSlotOf(name string) *uint32 {
	// The runtime's hash is seeded in each process, so nobody can choose names that collide.
	for at := strhash(noescape(unsafe.Pointer(&name)), 0); ; at++ {
		slot := &norenNames[at%uintptr(len(norenNames))]
		if scope := atomic.Load(slot); scope == 0 || norenNameOf(scope) == name {
			return slot
		}
	}
}

func norenNameOf(scope uint32) string {
	return unsafe.String((*byte)(unsafe.Pointer(&noren[noren[scope+norenName]])), noren[scope+norenName+1])
}
