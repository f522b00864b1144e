// Added to each package that has variables, so that the recorder sees which tests change them.
// noren fills in VARIABLES.

package instrumented

import _ "unsafe"

type _norenVariable struct {
	name    string
	address interface{}
	hash    uintptr
}

//go:linkname _norenWatch runtime.norenWatch
func _norenWatch([]_norenVariable) struct{}

var _ = _norenWatch([]_norenVariable{VARIABLES})
