// The part of the recorder, in package runtime, that the probes of `noren run --facts` call.
//
// Counter site has a bit for each thing that was seen there, and counter norenMostSites+site a list of dynamic types.

package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// A probe must take the same time for a text of any length.
const norenTextSample = 64

// norenKnown has what is already noted for the one test that is running, which spares a probe its
// call. It stays empty for tests that run side by side.
//
//go:linkname norenKnown
var norenKnown [norenMostSites]uint32

// The sites of norenKnown that are not zero.
var (
	norenKnownSites [norenMostSites]uint32
	norenKnownCount int
)

// norenForget is for when another test starts to run. The lock is held.
func norenForget() {
	for _, site := range norenKnownSites[:norenKnownCount] {
		norenKnown[site] = 0
	}
	norenKnownCount = 0
}

//go:linkname norenNote
//go:nosplit
func norenNote(site, seen uint32) {
	if noren != nil && norenNoted(site)&seen != seen {
		norenNoteAnew(site, seen)
	}
}

// norenNoted reads a counter of this goroutine's own test. It gives 0 where that takes more work.
func norenNoted(n uint32) uint32 {
	const mask = uint32(norenWords - 1) // Spares the bounds checks.
	words, scope := noren, getg().noren
	if facts := words[(scope+norenFacts)&mask]; facts != 0 && words[(scope+norenHandsOn)&mask] == 0 {
		if middle := words[(facts+norenCounters+n>>12)&mask]; middle != 0 {
			if page := words[(middle+n>>5&127)&mask]; page != 0 {
				return words[(page+n&31)&mask]
			}
		}
	}
	return 0
}

func norenNoteAnew(site, seen uint32) {
	if norenKnown[site]&seen == seen {
		return
	}
	scope := norenWorkingFor(getg().noren)
	slot := norenProbeSlot(scope+norenFacts, site)
	if slot == 0 {
		return
	}
	if noren[slot]&seen != seen {
		atomic.Or(&noren[slot], seen)
	}
	// Every goroutine works for the innermost serial test, or for a parallel subtest, which has its facts too.
	if scope != 0 && scope == norenWorkingFor(0) {
		lock(&norenLock)
		if scope == norenWorkingFor(0) {
			if norenKnown[site] == 0 {
				norenKnownSites[norenKnownCount] = site
				norenKnownCount++
			}
			norenKnown[site] |= seen
		}
		unlock(&norenLock)
	}
}

// norenEvent notes that a test executed a place in its own code. The site's counter has bit 0 for
// before any of the test's subtests began, and bit 1 for after.
//
//go:linkname norenEvent
func norenEvent(site uint32) {
	if noren == nil || site >= norenMaxBlocks {
		return
	}
	scope := norenWorkingFor(getg().noren)
	when := uint32(1) << noren[scope+norenHasSubtest]
	if slot := norenProbeSlot(scope+norenEvents, site); slot != 0 && noren[slot]&when == 0 {
		atomic.Or(&noren[slot], when)
	}
}

//go:linkname norenNoteKind
func norenNoteKind(site uint32, value any) (_ struct{}) {
	norenNote(site, norenKindOf(efaceOf(&value)))
	return
}

// norenNoteText is for a string that leaves the project, where no block shows what becomes of it.
//
//go:linkname norenNoteText
func norenNoteText(site uint32, value any) (_ struct{}) {
	text := *(*string)(efaceOf(&value).data)
	seen := norenLength(len(text))
	for i := 0; i < len(text) && i < norenTextSample; i++ {
		// Half of the sample is from the end, where a temporary path has its digits, whatever its length.
		c := text[i]
		if i >= norenTextSample/2 {
			c = text[len(text)-1-(i-norenTextSample/2)]
		}
		switch {
		case 'a' <= c && c <= 'z':
			seen |= norenLowerCase
		case 'A' <= c && c <= 'Z':
			seen |= norenUpperCase
		case '0' <= c && c <= '9':
			seen |= norenDigit
		case c <= ' ':
			seen |= norenSpace
		case c < 0x7f:
			seen |= norenPunctuation
		default:
			seen |= norenBeyondASCII
		}
	}
	norenNote(site, seen)
	return
}

// An item of a site's list has the next one, the type's hash, and its name.
//
//go:linkname norenNoteType
func norenNoteType(site uint32, value any) (_ struct{}) {
	held := efaceOf(&value)
	norenNote(site, norenKindOf(held))
	if held._type == nil || noren == nil {
		return
	}
	if newest := norenNoted(norenMostSites + site); newest != 0 && noren[newest+1] == held._type.Hash {
		return
	}
	list := norenProbeSlot(norenWorkingFor(getg().noren)+norenFacts, norenMostSites+site)
	if list == 0 || norenIsListed(list, held._type.Hash) {
		return
	}
	name := toRType(held._type).string()
	lock(&norenLock)
	if item := norenAllocate(4); item != 0 {
		norenPutText(item+2, name)
		norenLink(list, item, held._type.Hash)
	}
	unlock(&norenLock)
	return
}

// norenKindOf reads where the race detector does not look, so that a map's length is no new race.
func norenKindOf(held *eface) uint32 {
	if held._type == nil {
		return norenNil
	}
	data := held.data
	switch held._type.Kind() {
	case abi.Bool:
		return norenTruth(*(*bool)(data))
	case abi.String:
		return norenLength(len(*(*string)(data)))
	case abi.Slice:
		if (*slice)(data).array == nil {
			return norenNil
		}
		return norenLength((*slice)(data).len)
	case abi.Map:
		if data == nil {
			return norenNil
		}
		return norenLength(len(*(*map[int]int)(unsafe.Pointer(&data))))
	case abi.Pointer, abi.Chan, abi.Func:
		if data == nil {
			return norenNil
		}
	case abi.Int, abi.Int8, abi.Int16, abi.Int32, abi.Int64:
		unused := 64 - 8*held._type.Size_
		number := int64(norenBits(held)) << unused >> unused
		return norenSign(number < 0, number == 0, number == 1)
	case abi.Uint, abi.Uint8, abi.Uint16, abi.Uint32, abi.Uint64:
		return norenSign(false, norenBits(held) == 0, norenBits(held) == 1)
	case abi.Float32:
		return norenSignOfFloat(float64(*(*float32)(data)))
	case abi.Float64:
		return norenSignOfFloat(*(*float64)(data))
	}
	return norenNotNil
}

func norenBits(integer *eface) uint64 {
	switch integer._type.Size_ {
	case 1:
		return uint64(*(*uint8)(integer.data))
	case 2:
		return uint64(*(*uint16)(integer.data))
	case 4:
		return uint64(*(*uint32)(integer.data))
	}
	return *(*uint64)(integer.data)
}

func norenSignOfFloat(number float64) uint32 {
	const wholeFrom = 1 << 53
	sign := norenSign(number < 0, number == 0, number == 1)
	switch {
	case number-number != 0:
		return norenNotFinite
	case -wholeFrom < number && number < wholeFrom && number != float64(int64(number)):
		return sign | norenFraction
	}
	return sign
}
