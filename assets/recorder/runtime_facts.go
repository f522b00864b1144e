// The part of the recorder, in package runtime, that the probes of `noren run --facts` call.
//
// Counter 2*site has a bit for each thing that was seen there, and counter 2*site+1 a list of dynamic types.

package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// src/model/facts.rs lists these in the same order.
const (
	norenFalse = 1 << iota
	norenTrue
	norenFarBelow
	norenJustBelow
	norenEqual
	norenJustAbove
	norenFarAbove
	norenBelow
	norenAbove
	norenMatch
	norenNil
	norenNotNil
	norenEmpty
	norenSingle
	norenMany
	norenNegative
	norenZero
	norenOne
	norenPositive
	norenFraction
	norenNotFinite
	norenUpperCase
	norenLowerCase
	norenDigit
	norenSpace
	norenPunctuation
	norenBeyondASCII
	norenNoRest
	norenSmallRest
	norenHalfRest
	norenLargeRest
)

// A probe must take the same time for a text of any length.
const norenTextSample = 64

func norenSee(site, seen uint32) {
	const mask = uint32(norenWords - 1) // Spares the bounds checks.
	words := noren
	if words == nil {
		return
	}
	scope := getg().noren
	n := 2 * site
	if facts := words[(scope+norenFacts)&mask]; facts != 0 && words[(scope+norenHandsOn)&mask] == 0 {
		if middle := words[(facts+norenCounters+n>>12)&mask]; middle != 0 {
			if page := words[(middle+n>>5&127)&mask]; page != 0 && words[(page+n&31)&mask]&seen == seen {
				return
			}
		}
	}
	if slot := norenProbeSlot(norenWorkingFor(scope)+norenFacts, n); slot != 0 {
		atomic.Or(&words[slot], seen)
	}
}

func norenTruth(truth bool) uint32 {
	if truth {
		return norenTrue
	}
	return norenFalse
}

//go:linkname norenNoteTruth
func norenNoteTruth(site uint32, truth bool) (_ struct{}) {
	norenSee(site, norenTruth(truth))
	return
}

//go:linkname norenMatched
func norenMatched(site uint32, matched bool) (_ struct{}) {
	if matched {
		norenSee(site, norenMatch)
	}
	return
}

//go:linkname norenNoteSide
func norenNoteSide(site uint32, truth, below, above, equal bool) (_ struct{}) {
	var side uint32 = norenNotFinite
	switch {
	case below:
		side = norenBelow
	case above:
		side = norenAbove
	case equal:
		side = norenEqual
	}
	norenSee(site, side|norenTruth(truth))
	return
}

//go:linkname norenNoteDistance
func norenNoteDistance(site uint32, truth, below bool, difference uint64) (_ struct{}) {
	var side uint32 = norenFarAbove
	switch {
	case difference == 0:
		side = norenEqual
	case below && -difference == 1:
		side = norenJustBelow
	case below:
		side = norenFarBelow
	case difference == 1:
		side = norenJustAbove
	}
	norenSee(site, side|norenTruth(truth))
	return
}

//go:linkname norenNoteRemainder
func norenNoteRemainder(site uint32, remainder, divisor int64) (_ struct{}) {
	if remainder < 0 {
		remainder = -remainder
	}
	var rest uint32 = norenLargeRest
	switch {
	case remainder == 0:
		rest = norenNoRest
	case remainder < divisor-remainder:
		rest = norenSmallRest
	case remainder == divisor-remainder:
		rest = norenHalfRest
	}
	norenSee(site, rest)
	return
}

//go:linkname norenNoteKind
func norenNoteKind(site uint32, value any) (_ struct{}) {
	norenSee(site, norenKindOf(efaceOf(&value)))
	return
}

// norenNoteText is for a string that leaves the project, where no block shows what becomes of it.
//
//go:linkname norenNoteText
func norenNoteText(site uint32, value any) (_ struct{}) {
	text := *(*string)(efaceOf(&value).data)
	seen := norenLength(len(text))
	for i := 0; i < len(text) && i < norenTextSample; i++ {
		switch c := text[i]; {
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
	norenSee(site, seen)
	return
}

// An item of a site's list has the next one, the type's hash, and its name.
//
//go:linkname norenNoteType
func norenNoteType(site uint32, value any) (_ struct{}) {
	held := efaceOf(&value)
	norenSee(site, norenKindOf(held))
	if held._type == nil || noren == nil {
		return
	}
	list := norenProbeSlot(norenWorkingFor(getg().noren)+norenFacts, 2*site+1)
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
		return norenSign(float64(int64(norenBits(held)) << unused >> unused))
	case abi.Uint, abi.Uint8, abi.Uint16, abi.Uint32, abi.Uint64:
		return norenSign(float64(norenBits(held)))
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

func norenLength(length int) uint32 {
	switch length {
	case 0:
		return norenEmpty
	case 1:
		return norenSingle
	}
	return norenMany
}

func norenSign(number float64) uint32 {
	switch {
	case number < 0:
		return norenNegative
	case number == 0:
		return norenZero
	case number == 1:
		return norenOne
	}
	return norenPositive
}

func norenSignOfFloat(number float64) uint32 {
	const wholeFrom = 1 << 53
	switch {
	case number-number != 0:
		return norenNotFinite
	case -wholeFrom < number && number < wholeFrom && number != float64(int64(number)):
		return norenSign(number) | norenFraction
	}
	return norenSign(number)
}
