// Package norentrace logs the path that each test takes through its own code, and the values on it.
//
// An overlay adds it to the project for one run. The inspect helper places its probes, and replays
// the logs afterwards.
package norentrace

import (
	"os"
	"reflect"
	"testing"
	_ "unsafe"
)

// What a goroutine did since its last event. The runtime sets the first two.
const (
	changesWorld = 1 << iota
	asksName
	entersProject
	writesMemory
)

// goroutine is the runtime's norenTracing. A new goroutine has the log of the one that started it.
type goroutine struct {
	log     *testLog
	effects uint32
}

//go:linkname ownGoroutine runtime.norenOwnTracing
func ownGoroutine() *goroutine

//go:linkname watchOpens runtime.norenWatchOpens
func watchOpens(onOpen func(name string))

func init() { watchOpens(noteOpen) }

// ownLog gives nil except on the goroutine that runs a test's function.
func ownLog() *testLog {
	own := ownGoroutine()
	if own.log == nil || own.log.goroutine != own || own.log.isFull {
		return nil
	}
	return own.log
}

// Enter starts each function of test code. t is its testing.T, if it has one.
func Enter(site uint32, t *testing.T) {
	if t != nil {
		startLog(t)
	}
	ownLog().addStep(event{Kind: "enter", Site: site})
}

func Exit() { ownLog().addStep(event{Kind: "exit"}) }

func Mark(site uint32) { ownLog().addStep(event{Kind: "mark", Site: site}) }

// Result marks the end of a call.
func Result[T any](site uint32, result T) T {
	Mark(site)
	return result
}

// Value logs a fingerprint.
func Value[T any](site uint32, value T) T {
	if log := ownLog(); log != nil {
		copied := value
		hash := log.fingerprint(reflect.ValueOf(&copied).Elem(), ofArgument)
		log.addStep(event{Kind: "value", Site: site, Value: hash})
	}
	return value
}

// Parallel comes before t.Parallel.
func Parallel() {
	if log := ownLog(); log != nil {
		log.isParallel = true
	}
}

// Enters starts each function of the project.
func Enters() { ownGoroutine().effects |= entersProject }

// Writes comes before a statement of the project that may write memory which outlives its call.
func Writes() { ownGoroutine().effects |= writesMemory }

// ChangesWorld comes before a call of a library that may have state of its own.
func ChangesWorld() { ownGoroutine().effects |= writesMemory | changesWorld }

// Reads comes before a statement of the project that only reads a package variable.
func Reads(name string, address any) { ownGoroutine().log.useVariable("reads", name, address) }

// Shares comes before one that takes a reference into the variable.
func Shares(name string, address any) { ownGoroutine().log.useVariable("shares", name, address) }

// Assigns comes before one that assigns to the variable.
func Assigns(name string, address any) {
	Changes(name, address)
	assignmentsTo(name).Add(1)
}

// Changes comes before one that calls a method which may change the variable.
func Changes(name string, address any) { ownGoroutine().log.useVariable("changes", name, address) }

// Watch comes before a statement of test code that does either.
func Watch(name string, address any) { ownGoroutine().log.useVariable("", name, address) }

// noteOpen logs which state of a file a call found. An earlier test may have written it.
func noteOpen(name string) {
	log := ownLog()
	if log == nil || log.isLookingUpFile {
		return
	}
	log.isLookingUpFile = true
	state := hashOfText(name)
	if info, err := os.Stat(name); err == nil {
		state = mix(mix(state, uint64(info.Size())), uint64(info.ModTime().UnixNano()))
	}
	log.isLookingUpFile = false
	log.add(event{Kind: "file", Value: state})
}
