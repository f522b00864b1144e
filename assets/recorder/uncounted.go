// Added to a package that does not compile with counters, so that no test passes for one that does
// not run it. It uses no predeclared name, as the package may hide any. noren fills in IMPORT_PATH.

package instrumented

import _ "unsafe"

//go:linkname _norenIsUncounted runtime.norenIsUncounted
func _norenIsUncounted(importPath interface{}) struct{}

var _ = _norenIsUncounted(IMPORT_PATH)
