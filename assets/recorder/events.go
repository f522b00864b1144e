// Added to the tests of each package, for `noren run --facts`. noren fills in the package's name.

package instrumented

import _ "unsafe"

//go:linkname _norenEvent runtime.norenEvent
func _norenEvent(site uint32)
