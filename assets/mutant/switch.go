// Added to each mutated package. noren replaces the package's name.

package mutated

import (
	_norenErrors "errors"
	_norenOS "os"
	_norenStrconv "strconv"
	_norenStrings "strings"
)

var _norenError = _norenErrors.New("mutant")

// Mutants are numbered from 1. The program's name and PATH have the number too.
var _norenMutant = func() int {
	text := _norenOS.Getenv("NOREN_MUTANT")
	if text == "" {
		_, rest, _ := _norenStrings.Cut(_norenOS.Args[0]+_norenOS.Getenv("PATH"), "noren-mutant-")
		text, _, _ = _norenStrings.Cut(rest, "-")
	}
	number, _ := _norenStrconv.Atoi(text)
	return number
}()
