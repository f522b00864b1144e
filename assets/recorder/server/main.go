// Added to package main. noren fills in the names in capitals.

package instrumented

//go:linkname _norenConfigure runtime.norenConfigure
func _norenConfigure(field, sources string) bool

var _ = _norenConfigure(FIELD, SOURCES)
