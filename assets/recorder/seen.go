// What a probe can see, as bits. It is compiled into package runtime and into each package with probes.

package runtime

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

// norenMostSites is repeated in src/format/record.rs.
const norenMostSites = 1 << 19

func norenTruth(truth bool) uint32 {
	if truth {
		return norenTrue
	}
	return norenFalse
}

func norenLength(length int) uint32 {
	if length == 0 {
		return norenEmpty
	} else if length == 1 {
		return norenSingle
	}
	return norenMany
}

func norenSign(negative, zero, one bool) uint32 {
	if negative {
		return norenNegative
	} else if zero {
		return norenZero
	} else if one {
		return norenOne
	}
	return norenPositive
}
