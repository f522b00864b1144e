// Compiled into each package that hands requests to handlers. noren replaces the package's name.

package patched

import _ "unsafe"

//go:linkname norenServe runtime.norenServe
func norenServe(name string) (previous uint32)

//go:linkname norenEnter runtime.norenEnter
func norenEnter(scope uint32) (previous uint32)

//go:linkname norenFieldName runtime.norenFieldName
func norenFieldName() string
