// Compiled into package sync, which tells the recorder while a goroutine runs the function of a Once.

package sync

import _ "unsafe"

//go:linkname norenCountOnces runtime.norenCountOnces
func norenCountOnces(change int32)
