// Added to each mutated package. noren replaces the package's name.

package mutated

import (
	_norenErrors "errors"
	_norenStrconv "strconv"
	_norenSyscall "syscall"
)

var _norenError = _norenErrors.New("mutant")

// Mutants are numbered from 1.
var _norenMutant = func() int {
	text, _ := _norenSyscall.Getenv("NOREN_MUTANT")
	number, _ := _norenStrconv.Atoi(text)
	return number
}()
