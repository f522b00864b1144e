// The part of the recorder, in package runtime, that assets/tracer uses.

package runtime

import "unsafe"

// The bits of norenTracing.effects that Go's library sets. assets/tracer has the others.
const (
	norenChangesWorld = 1 << iota
	norenAsksName
)

// norenOnOpen hears of each file that is opened or looked up.
var norenOnOpen func(name string)

//go:linkname norenOwnTracing
func norenOwnTracing() *norenTracing { return &getg().norenTracing }

//go:linkname norenWatchOpens
func norenWatchOpens(onOpen func(name string)) { norenOnOpen = onOpen }

//go:linkname norenTellOpen
func norenTellOpen(name string) {
	if norenOnOpen != nil {
		norenOnOpen(name)
	}
}

//go:linkname norenNoteName
func norenNoteName() { getg().norenTracing.effects |= norenAsksName }

// norenInheritTracing takes a new goroutine for a change to the world, as it may work on unseen.
func norenInheritTracing(child, parent *g) {
	child.norenTracing = norenTracing{}
	if parent.norenTracing.log != nil && !isSystemGoroutine(child, false) {
		child.norenTracing.log = parent.norenTracing.log
		parent.norenTracing.effects |= norenChangesWorld
	}
}

// norenTracing is a field of every goroutine. assets/tracer declares it again.
type norenTracing struct {
	log     unsafe.Pointer
	effects uint32
}
