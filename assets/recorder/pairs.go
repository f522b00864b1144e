// Added to each instrumented package by `noren run --pairs`.

package instrumented

//go:linkname _norenTouch runtime.norenTouch
func _norenTouch(data, access uint32, writes bool) struct{}
