// Added to each package that has probes, for `noren run --facts` and `--pairs`. noren fills in COUNTERS,
// and adds seen.go.
//
// Each probe gives back what it was given. All are small enough to be inlined, and the inliner charges
// nothing for their assignments, so the same values escape to the heap as without them.

package instrumented

//go:linkname _norenTouch runtime.norenTouch
func _norenTouch(data, access uint32, writes bool) struct{}

//go:linkname _norenKnown runtime.norenKnown
var _norenKnown [norenMostSites]uint32

//go:linkname _norenNote runtime.norenNote
func _norenNote(site, seen uint32)

//go:linkname _norenNoteKind runtime.norenNoteKind
//go:noescape
func _norenNoteKind(site uint32, value interface{}) struct{}

//go:linkname _norenNoteType runtime.norenNoteType
//go:noescape
func _norenNoteType(site uint32, value interface{}) struct{}

//go:linkname _norenNoteText runtime.norenNoteText
//go:noescape
func _norenNoteText(site uint32, value interface{}) struct{}

type _norenInteger interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type _norenOrdered interface {
	_norenInteger | ~float32 | ~float64 | ~string
}

func _norenSee(site, seen uint32) (_ struct{}) {
	if _norenKnown[site]&seen != seen {
		_norenNote(site, seen)
	}
	return
}

func _norenMatched(site uint32, matched bool) (_ struct{}) {
	if matched {
		COUNTERSz[0] = _norenSee(site, norenMatch)
	}
	return
}

func _norenNoteInteger[T _norenInteger](site uint32, value T) (_ struct{}) {
	COUNTERSz[0] = _norenSee(site, norenSign(value < 0, value == 0, value == 1))
	return
}

func _norenNoteSlice[S ~[]E, E interface{}](site uint32, value S) (_ struct{}) {
	COUNTERSz[0] = _norenSee(site, _norenUnlessNil(value == nil, norenLength(len(value))))
	return
}

func _norenNoteString[T ~string](site uint32, value T) (_ struct{}) {
	COUNTERSz[0] = _norenSee(site, norenLength(len(value)))
	return
}

func _norenNoteNil(site uint32, isNil bool) (_ struct{}) {
	COUNTERSz[0] = _norenSee(site, _norenUnlessNil(isNil, norenNotNil))
	return
}

func _norenUnlessNil(isNil bool, seen uint32) uint32 {
	if isNil {
		return norenNil
	}
	return seen
}

func _norenSide(below, above, equal bool) uint32 {
	if below {
		return norenBelow
	} else if above {
		return norenAbove
	} else if equal {
		return norenEqual
	}
	return norenNotFinite
}

func _norenDistance(below bool, difference uint64) uint32 {
	if below {
		if -difference == 1 {
			return norenJustBelow
		}
		return norenFarBelow
	} else if difference > 1 {
		return norenFarAbove
	} else if difference == 1 {
		return norenJustAbove
	}
	return norenEqual
}

func _norenRest(remainder, divisor int64) uint32 {
	if remainder < 0 {
		remainder = -remainder
	}
	if remainder == 0 {
		return norenNoRest
	} else if remainder < divisor-remainder {
		return norenSmallRest
	} else if remainder == divisor-remainder {
		return norenHalfRest
	}
	return norenLargeRest
}

func _norenTruth(site uint32, truth bool) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(truth))
	return truth
}

func _norenWhole[T _norenInteger](site uint32, value T) T {
	COUNTERSz[0] = _norenNoteInteger(site, value)
	return value
}

func _norenSlice[S ~[]E, E interface{}](site uint32, value S) S {
	COUNTERSz[0] = _norenNoteSlice[S, E](site, value)
	return value
}

func _norenValue[T interface{}](site uint32, value T) T {
	COUNTERSz[0] = _norenNoteKind(site, value)
	return value
}

func _norenDynamic[T interface{}](site uint32, value T) T {
	COUNTERSz[0] = _norenNoteType(site, value)
	return value
}

func _norenText[T ~string](site uint32, value T) T {
	COUNTERSz[0] = _norenNoteText(site, value)
	return value
}

func _norenDividend[T _norenInteger](site uint32, dividend, divisor T) T {
	COUNTERSz[0] = _norenSee(site, _norenRest(int64(dividend%divisor), int64(divisor)))
	return dividend
}

func _norenLess[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a < b)|_norenSide(a < b, a > b, a == b))
	return a < b
}

func _norenLessInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a < b)|_norenDistance(a < b, uint64(a)-uint64(b)))
	return a < b
}

func _norenAtMost[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a <= b)|_norenSide(a < b, a > b, a == b))
	return a <= b
}

func _norenAtMostInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a <= b)|_norenDistance(a < b, uint64(a)-uint64(b)))
	return a <= b
}

func _norenMore[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a > b)|_norenSide(a < b, a > b, a == b))
	return a > b
}

func _norenMoreInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a > b)|_norenDistance(a < b, uint64(a)-uint64(b)))
	return a > b
}

func _norenAtLeast[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a >= b)|_norenSide(a < b, a > b, a == b))
	return a >= b
}

func _norenAtLeastInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenSee(site, norenTruth(a >= b)|_norenDistance(a < b, uint64(a)-uint64(b)))
	return a >= b
}
