// Added to every instrumented package, which it reaches the recorder from without an import.
// noren fills in the names in capitals.

package instrumented

type _norenPackage struct {
	base, blocks uint32
	metadata     string
}

var _norenBlocks = _norenPackage{0, BLOCKS, METADATA}

// The inliner charges nothing for an assignment to an array named as cover's counters are.
var COUNTERSz [1]struct{}

//go:linkname _norenHit runtime.norenHit
func _norenHit(*_norenPackage, uint32) struct{}

//go:linkname _norenRegister runtime.norenRegister
func _norenRegister(*_norenPackage) bool

var _ = _norenRegister(&_norenBlocks)
