// Added to each package that has probes, for `noren run --facts` and `--pairs`. noren fills in COUNTERS.
//
// Each probe gives back what it was given. All are small enough to be inlined, and the inliner charges
// nothing for their assignments, so the same values escape to the heap as without them.

package instrumented

//go:linkname _norenTouch runtime.norenTouch
func _norenTouch(data, access uint32, writes bool) struct{}

//go:linkname _norenNoteTruth runtime.norenNoteTruth
func _norenNoteTruth(site uint32, truth bool) struct{}

//go:linkname _norenMatched runtime.norenMatched
func _norenMatched(site uint32, matched bool) struct{}

//go:linkname _norenNoteKind runtime.norenNoteKind
//go:noescape
func _norenNoteKind(site uint32, value interface{}) struct{}

//go:linkname _norenNoteType runtime.norenNoteType
//go:noescape
func _norenNoteType(site uint32, value interface{}) struct{}

//go:linkname _norenNoteText runtime.norenNoteText
//go:noescape
func _norenNoteText(site uint32, value interface{}) struct{}

//go:linkname _norenNoteSide runtime.norenNoteSide
func _norenNoteSide(site uint32, truth, below, above, equal bool) struct{}

//go:linkname _norenNoteDistance runtime.norenNoteDistance
func _norenNoteDistance(site uint32, truth, below bool, difference uint64) struct{}

//go:linkname _norenNoteRemainder runtime.norenNoteRemainder
func _norenNoteRemainder(site uint32, remainder, divisor int64) struct{}

type _norenInteger interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type _norenOrdered interface {
	_norenInteger | ~float32 | ~float64 | ~string
}

func _norenTruth(site uint32, truth bool) bool {
	COUNTERSz[0] = _norenNoteTruth(site, truth)
	return truth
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
	COUNTERSz[0] = _norenNoteRemainder(site, int64(dividend%divisor), int64(divisor))
	return dividend
}

func _norenLess[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteSide(site, a < b, a < b, a > b, a == b)
	return a < b
}

func _norenLessInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteDistance(site, a < b, a < b, uint64(a)-uint64(b))
	return a < b
}

func _norenAtMost[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteSide(site, a <= b, a < b, a > b, a == b)
	return a <= b
}

func _norenAtMostInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteDistance(site, a <= b, a < b, uint64(a)-uint64(b))
	return a <= b
}

func _norenMore[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteSide(site, a > b, a < b, a > b, a == b)
	return a > b
}

func _norenMoreInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteDistance(site, a > b, a < b, uint64(a)-uint64(b))
	return a > b
}

func _norenAtLeast[T _norenOrdered](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteSide(site, a >= b, a < b, a > b, a == b)
	return a >= b
}

func _norenAtLeastInteger[T _norenInteger](site uint32, a, b T) bool {
	COUNTERSz[0] = _norenNoteDistance(site, a >= b, a < b, uint64(a)-uint64(b))
	return a >= b
}
