package norentrace

import (
	"math"
	"reflect"
	"sort"
	"sync"
	"time"
	"unsafe"
)

type fingerprintMode int

const (
	// ofArgument leaves out what differs between two runs of the same code, and the replay knows
	// by its origin: which literal a function is, and what the clock said.
	ofArgument fingerprintMode = iota
	ofVariable
)

// A text costs one node for each so many bytes.
const bytesInNode = 64

type hasher struct {
	mode  fingerprintMode
	hash  uint64
	nodes int
	most  int
	// visited numbers the pointers, so that cycles end and aliases show.
	visited map[unsafe.Pointer]uint64
}

// fingerprintOf hashes all that a value refers to, unexported fields too. It stops after about most
// nodes. A number or a string gives what assets/inspect/trace_constants.go gives for that constant.
func fingerprintOf(value reflect.Value, mode fingerprintMode, most int) (hash uint64, nodes int) {
	// Another goroutine may be changing the value.
	defer func() {
		if recover() != nil {
			nodes = most
		}
	}()
	h := &hasher{mode: mode, most: most}
	if scalar, isScalar := h.scalar(value); isScalar {
		return scalar, h.nodes
	}
	h.add(value)
	return h.hash, h.nodes
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word ^ 0x9e3779b97f4a7c15) * 0xff51afd7ed558ccd
	return (hash ^ hash>>32) * 0xc4ceb9fe1a85ec53
}

// hashOfText is FNV-1a.
func hashOfText(text string) uint64 {
	hash := uint64(14695981039346656037)
	for i := 0; i < len(text); i++ {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return hash
}

func (h *hasher) mix(word uint64) { h.hash = mix(h.hash, word) }

func (h *hasher) text(text string) uint64 {
	if h.nodes += len(text) / bytesInNode; h.nodes >= h.most {
		return 0
	}
	return hashOfText(text)
}

func (h *hasher) scalar(value reflect.Value) (hash uint64, isScalar bool) {
	switch {
	case value.CanInt():
		return uint64(value.Int()), true
	case value.CanUint():
		return value.Uint(), true
	case value.CanFloat():
		return math.Float64bits(value.Float()), true
	case value.Kind() == reflect.String:
		return h.text(value.String()), true
	case value.Kind() == reflect.Bool && value.Bool():
		return 1, true
	}
	return 0, value.Kind() == reflect.Bool
}

func (h *hasher) add(value reflect.Value) {
	if h.nodes++; h.nodes >= h.most {
		return
	}
	if scalar, isScalar := h.scalar(value); isScalar {
		h.mix(scalar)
		return
	}
	switch value.Kind() {
	case reflect.Struct:
		h.addStruct(value)
	case reflect.Array:
		h.addElements(value)
	case reflect.Complex64, reflect.Complex128:
		h.mix(math.Float64bits(real(value.Complex())))
		h.mix(math.Float64bits(imag(value.Complex())))
	default:
		if value.IsNil() {
			h.mix(0)
		} else {
			h.mix(1)
			h.addReferenced(value)
		}
	}
}

func (h *hasher) addReferenced(value reflect.Value) {
	switch value.Kind() {
	case reflect.Interface:
		h.mix(hashOfText(value.Elem().Type().String()))
		h.add(value.Elem())
	case reflect.Pointer:
		if value.Type().Elem().PkgPath() == "reflect" || value.Type().Elem().PkgPath() == "internal/abi" {
			h.mix(uint64(value.Pointer()))
		} else if h.isNew(value) {
			h.add(value.Elem())
		}
	case reflect.Slice:
		h.mix(uint64(value.Len()))
		h.addElements(value)
	case reflect.Map:
		if h.isNew(value) {
			h.addMap(value)
		}
	case reflect.Chan:
		h.mix(uint64(value.Len()))
	case reflect.Func:
		if h.mode == ofVariable {
			h.mix(uint64(value.Pointer()))
		}
	}
}

func (h *hasher) isNew(pointer reflect.Value) bool {
	if number, isKnown := h.visited[pointer.UnsafePointer()]; isKnown {
		h.mix(number)
		return false
	}
	if h.visited == nil {
		h.visited = map[unsafe.Pointer]uint64{}
	}
	h.visited[pointer.UnsafePointer()] = uint64(len(h.visited))
	return true
}

func (h *hasher) addElements(list reflect.Value) {
	if list.Kind() == reflect.Slice && list.Type().Elem().Kind() == reflect.Uint8 {
		h.mix(h.text(unsafe.String((*byte)(list.UnsafePointer()), list.Len())))
		return
	}
	for i := 0; i < list.Len() && h.nodes < h.most; i++ {
		h.add(list.Index(i))
	}
}

type entry struct {
	key   uint64
	value reflect.Value
}

func (h *hasher) entry(key, value reflect.Value) entry {
	hash, nodes := fingerprintOf(key, h.mode, h.most-h.nodes)
	h.nodes += nodes + 1
	return entry{key: hash, value: value}
}

func (h *hasher) addMap(table reflect.Value) {
	var entries []entry
	for next := table.MapRange(); h.nodes < h.most && next.Next(); {
		entries = append(entries, h.entry(next.Key(), next.Value()))
	}
	h.addEntries(entries)
}

func (h *hasher) addEntries(entries []entry) {
	sort.Slice(entries, func(a, b int) bool { return entries[a].key < entries[b].key })
	for _, entry := range entries {
		h.mix(entry.key)
		h.add(entry.value)
	}
}

type tryLocker interface {
	TryLock() bool
	Unlock()
}

func (h *hasher) addStruct(value reflect.Value) {
	if h.addLibraryStruct(value) {
		return
	}
	// Reading a map while another goroutine writes it would end the process.
	for i := 0; i < value.NumField() && value.CanAddr(); i++ {
		field := value.Field(i)
		if field.Type() != reflect.TypeOf(sync.Mutex{}) && field.Type() != reflect.TypeOf(sync.RWMutex{}) {
			continue
		}
		lock := addressOf(field).(tryLocker)
		if !lock.TryLock() {
			return
		}
		defer lock.Unlock()
	}
	for i := 0; i < value.NumField(); i++ {
		h.add(value.Field(i))
	}
}

// addressOf also works for an unexported field.
func addressOf(value reflect.Value) any {
	return reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Interface()
}

// addLibraryStruct knows the types whose fields hold more, or less, than their value.
func (h *hasher) addLibraryStruct(value reflect.Value) (isKnown bool) {
	switch path, name := value.Type().PkgPath(), value.Type().Name(); {
	case path == "testing":
	case path == "sync" && name == "Map" && value.CanAddr():
		var entries []entry
		addressOf(value).(*sync.Map).Range(func(key, value any) bool {
			entries = append(entries, h.entry(reflect.ValueOf(&key), reflect.ValueOf(&value)))
			return h.nodes < h.most
		})
		h.addEntries(entries)
	case path == "sync":
		return name != "Once"
	case path == "sync/atomic" && value.NumField() == 3 && value.Field(2).Kind() == reflect.UnsafePointer:
		// An atomic.Pointer[T] starts with a [0]*T.
		h.add(reflect.NewAt(value.Field(0).Type().Elem().Elem(), value.Field(2).UnsafePointer()))
	case path == "regexp" && name == "Regexp":
		h.add(value.FieldByName("expr"))
	case path == "os" && name == "file":
		h.add(value.FieldByName("name"))
	case value.Type() == reflect.TypeOf(time.Location{}):
		if value.CanAddr() {
			h.mix(hashOfText(addressOf(value).(*time.Location).String()))
		}
	case value.Type() == reflect.TypeOf(time.Time{}):
		const hasMonotonic = 1 << 63
		return h.mode == ofArgument && value.FieldByName("wall").Uint()&hasMonotonic != 0
	default:
		return false
	}
	return true
}
