// The part of the recorder, in package runtime, that sees which package variables each test changes.
//
// Between tests it hashes all that each variable refers to. It reads raw memory, so the race
// detector sees nothing, and a map that another goroutine is writing ends no process.

package runtime

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// Kinds of note. The text of each is a variable's name, and for norenHolds also a type's.
const (
	norenChanges = 7 + iota
	norenUnseen
	norenHasPool
	norenHolds
)

const (
	// A variable with more parts than this is not watched.
	norenMostParts = 2000
	// Memory without pointers costs one part for so many bytes.
	norenBytesInPart = 256
	// Past so many parts in all, a subtest's changes count for its test function.
	norenPartsForSubtests = 5000
)

// norenVariable is declared again in every package that has variables.
type norenVariable struct {
	name    string
	address any // Nil once the variable is not watched.
	hash    uintptr
}

var (
	norenVariables     [][]norenVariable
	norenVariablesTurn uint32 = 1
	norenHasLooked     bool
	norenAllParts      int
	norenWalk          norenWalker
)

//go:linkname norenWatch
func norenWatch(variables []norenVariable) (_ struct{}) {
	norenVariables = append(norenVariables, variables)
	return
}

// norenLookAtVariables notes what has changed since the last look as the work of a scope. With 0,
// it is not known whose.
//
//go:linkname norenLookAtVariables
func norenLookAtVariables(scope uint32, isOfSubtest bool) {
	if noren == nil || norenOff {
		return
	}
	semacquire(&norenVariablesTurn)
	if !norenHasLooked {
		norenFindPools()
	}
	if !isOfSubtest || norenAllParts <= norenPartsForSubtests {
		norenAllParts = 0
		for _, variables := range norenVariables {
			for i := range variables {
				variables[i].look(scope)
			}
		}
		norenHasLooked = true
	}
	semrelease(&norenVariablesTurn)
}

// norenFindPools walks the variables by their types, so that a later walk through a closure or a
// map knows a pool by its address.
func norenFindPools() {
	for _, variables := range norenVariables {
		for i := range variables {
			if address := &variables[i].address; *address != nil {
				norenWalk.hashVariable(efaceOf(address))
			}
		}
	}
}

func (v *norenVariable) look(scope uint32) {
	if v.address == nil {
		if !norenHasLooked {
			norenAddNote(norenUnseen, 0, 0, 0, v.name)
		}
		return
	}
	w := &norenWalk
	isWhole := w.hashVariable(efaceOf(&v.address))
	norenAllParts += w.parts
	hasChanged := norenHasLooked && w.hash != v.hash
	v.hash = w.hash
	if !isWhole || (hasChanged && scope == 0) {
		v.address = nil
		norenAddNote(norenUnseen, 0, 0, 0, v.name)
		return
	}
	if hasChanged {
		norenAddNote(norenChanges, scope, 0, 0, v.name)
	}
	if !norenHasLooked {
		if w.hasPool {
			norenAddNote(norenHasPool, 0, 0, 0, v.name)
		}
		for _, t := range w.structs[:w.structCount] {
			held := toRType(t)
			norenAddNote(norenHolds, 0, 0, 0, v.name+" "+held.pkgpath()+"."+held.name())
		}
	}
}

type norenWalker struct {
	hash        uintptr
	parts       int
	hasPool     bool
	structs     [32]*abi.Type
	structCount int
	pools       [128]uintptr
	poolCount   int
	poolSize    uintptr
	// A slot of visited counts only if its round is this one, which spares clearing it.
	round   uint32
	visited [4096]struct {
		at    uintptr
		round uint32
	}
}

func (w *norenWalker) hashVariable(address *eface) (isWhole bool) {
	// A value that another goroutine has half written may lead anywhere.
	gp := getg()
	panicked := gp.paniconfault
	gp.paniconfault = true
	defer func() {
		gp.paniconfault = panicked
		recover()
	}()
	w.hash, w.parts, w.hasPool, w.structCount = 0, 0, false, 0
	w.round++
	w.addValue(uintptr(address.data), address._type.Elem())
	return w.parts <= norenMostParts
}

func norenWord(at uintptr, index uintptr) uintptr {
	return *(*uintptr)(unsafe.Pointer(at + index*goarch.PtrSize))
}

func (w *norenWalker) mix(word uintptr) { w.hash = ((w.hash ^ word) + 1) * 0x9e3779b1 }

func (w *norenWalker) addBytes(at, size uintptr) {
	if w.parts += int(size / norenBytesInPart); size != 0 && w.parts <= norenMostParts {
		w.hash = memhash(unsafe.Pointer(at), w.hash, size)
	}
}

// isNew ends cycles. An address may hold a struct and its first field, so the size counts too.
func (w *norenWalker) isNew(at, size uintptr) bool {
	key := at ^ size<<(8*goarch.PtrSize-12)
	for i := at / goarch.PtrSize * 0x9e3779b1; ; i++ {
		slot := &w.visited[i%uintptr(len(w.visited))]
		if slot.round != w.round {
			slot.at, slot.round = key, w.round
			return true
		} else if slot.at == key {
			return false
		}
	}
}

func (w *norenWalker) addValue(at uintptr, t *abi.Type) {
	if w.parts++; w.parts > norenMostParts {
		return
	}
	w.noteStruct(t)
	if t.PtrBytes == 0 {
		w.addBytes(at, t.Size_)
		return
	}
	// Each value counts, so that a nil cannot trade places with its neighbour unseen.
	w.mix(0)
	first := norenWord(at, 0)
	switch t.Kind() {
	case abi.Struct:
		w.addStruct(at, t)
	case abi.Array:
		w.addElements(at, uintptr(t.Len()), t.Elem())
	case abi.Slice:
		w.addElements(first, norenWord(at, 1), t.Elem())
	case abi.String:
		w.mix(norenWord(at, 1))
		w.addBytes(first, norenWord(at, 1))
	case abi.Pointer:
		if first != 0 && w.isNew(first, t.Elem().Size_) {
			w.mix(1)
			w.addValue(first, t.Elem())
		}
	case abi.Interface:
		w.addInterface(at, t)
	case abi.Chan:
		if channel := (*hchan)(unsafe.Pointer(first)); channel != nil {
			w.mix(uintptr(channel.qcount))
			w.mix(uintptr(channel.sendx))
			w.mix(uintptr(channel.closed))
		}
	case abi.Map:
		held := t.Elem()
		if held.Kind() == abi.Pointer {
			held = held.Elem()
		}
		w.noteStruct(held)
		fallthrough
	default:
		w.mix(first)
		w.addObject(first)
	}
}

func (w *norenWalker) noteStruct(t *abi.Type) {
	if norenHasLooked || t.Kind() != abi.Struct || t.TFlag&abi.TFlagNamed == 0 {
		return
	}
	for _, known := range w.structs[:w.structCount] {
		if known == t {
			return
		}
	}
	if w.structCount < len(w.structs) {
		w.structs[w.structCount] = t
		w.structCount++
	}
}

func (w *norenWalker) addStruct(at uintptr, t *abi.Type) {
	switch toRType(t).string() {
	case "sync.Pool":
		// What comes out of a pool is meant to be as good as new.
		w.hasPool = true
		if !norenHasLooked && w.poolCount < len(w.pools) && w.firstPoolIn(at, at+1) != at {
			w.pools[w.poolCount], w.poolSize = at, t.Size_
			w.poolCount++
		}
	case "regexp.Regexp", "time.Location", "testing.T", "abi.Type", "reflect.rtype":
		w.mix(at)
	default:
		for _, field := range (*abi.StructType)(unsafe.Pointer(t)).Fields {
			w.addValue(at+field.Offset, field.Typ)
		}
	}
}

func (w *norenWalker) addElements(at, count uintptr, t *abi.Type) {
	w.mix(count)
	if t.PtrBytes == 0 {
		w.noteStruct(t)
		w.addBytes(at, count*t.Size_)
		return
	}
	for i := uintptr(0); i < count && w.parts <= norenMostParts; i++ {
		w.addValue(at+i*t.Size_, t)
	}
}

func (w *norenWalker) addInterface(at uintptr, t *abi.Type) {
	word := norenWord(at, 0)
	if word == 0 {
		return
	}
	if len((*abi.InterfaceType)(unsafe.Pointer(t)).Methods) != 0 {
		word = norenWord(word, 1) // The type in a table of methods.
	}
	w.mix(word)
	held := (*abi.Type)(unsafe.Pointer(word))
	if held.Size_ == goarch.PtrSize && held.PtrBytes == goarch.PtrSize {
		w.addValue(at+goarch.PtrSize, held)
	} else {
		w.addValue(norenWord(at, 1), held)
	}
}

// addObject is for maps and closures, whose layout differs between versions of Go. It hashes the
// object on the heap that an address is in, and follows each word that may point to another.
func (w *norenWalker) addObject(at uintptr) {
	span := spanOfHeap(at)
	if span == nil || w.parts > norenMostParts {
		return
	}
	size := span.elemsize
	start := span.base() + (at-span.base())/size*size
	if w.parts++; !w.isNew(start, size) {
		return
	}
	if span.spanclass.noscan() {
		w.addBytes(start, size)
		return
	}
	for at, end := start, start+size; at < end; at += w.poolSize {
		pool := w.firstPoolIn(at, end)
		w.addBytes(at, pool-at)
		for ; at < pool && w.parts <= norenMostParts; at += goarch.PtrSize {
			w.addObject(norenWord(at, 0))
		}
		if at = pool; pool < end {
			w.hasPool = true
		}
	}
}

// firstPoolIn gives the address of the first known pool in a range, or else its end.
func (w *norenWalker) firstPoolIn(start, end uintptr) uintptr {
	for _, pool := range w.pools[:w.poolCount] {
		if start <= pool && pool < end {
			end = pool
		}
	}
	return end
}
