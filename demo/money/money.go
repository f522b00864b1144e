// Package money does exact arithmetic on prices.
package money

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Amount is a sum of money in cents.
type Amount int64

// Dollar is one hundred cents.
const Dollar Amount = 100

// Errors returned by Parse.
var (
	ErrSyntax = errors.New("invalid amount")
	ErrRange  = errors.New("amount too large")
)

// Parse reads an amount such as "12", "4.5" or "-$0.99".
func Parse(s string) (Amount, error) {
	rest, negative := strings.CutPrefix(s, "-")
	rest = strings.TrimPrefix(rest, "$")
	whole, frac, _ := strings.Cut(rest, ".")
	if whole == "" || len(frac) > 2 {
		return 0, fmt.Errorf("%w: %q", ErrSyntax, s)
	}
	digits := whole + (frac + "00")[:2]
	cents, err := strconv.ParseUint(digits, 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%w: %q", ErrRange, s)
	}
	if err != nil {
		return 0, fmt.Errorf("%w: %q", ErrSyntax, s)
	}
	if negative {
		return -Amount(cents), nil
	}
	return Amount(cents), nil
}

// String formats the amount as "$4.50".
func (a Amount) String() string {
	sign := ""
	if a < 0 {
		sign, a = "-", -a
	}
	return fmt.Sprintf("%s$%d.%02d", sign, a/Dollar, a%Dollar)
}

// Times returns the price of n items that cost a each.
func (a Amount) Times(n int) Amount {
	return a * Amount(n)
}

// Percent returns p percent of a. Half cents round away
// from zero, so a refund mirrors its charge.
func (a Amount) Percent(p int) Amount {
	scaled := a.Times(p)
	if scaled < 0 {
		return (scaled - 50) / 100
	}
	return (scaled + 50) / 100
}

// Split divides a into n shares that add up to a. The
// first shares take the cents left over.
func (a Amount) Split(n int) ([]Amount, error) {
	if n < 1 {
		return nil, fmt.Errorf("cannot split %d ways", n)
	}
	if a < 0 {
		return nil, errors.New("cannot split a refund")
	}
	shares := make([]Amount, n)
	each, extra := a/Amount(n), int(a%Amount(n))
	for i := range shares {
		shares[i] = each
		if i < extra {
			shares[i]++
		}
	}
	return shares, nil
}
