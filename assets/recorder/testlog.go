// Compiled into package internal/testlog, which package os tells of each file that it opens or looks up.

package testlog

import _ "unsafe"

//go:linkname norenOpens syscall.norenOpens
func norenOpens(name string)
