package norentrace

import (
	"encoding/json"
	"os"
	"reflect"
	"sort"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// These bound what one test costs. A test that passes either is not compared.
const (
	mostEvents = 50_000
	mostNodes  = 4_000_000
)

// A variable with more nodes is hashed only once, unless some statement may write it.
const largeVariable = 2_000

// event and savedLog are declared again in assets/inspect/trace_log.go.
type event struct {
	Kind  string `json:"kind"`
	Site  uint32 `json:"site,omitempty"`
	Value uint64 `json:"value,omitempty"`
	Name  string `json:"name,omitempty"`
}

type savedLog struct {
	Name        string  `json:"name"`
	Passed      bool    `json:"passed"`
	IsFull      bool    `json:"isFull"`
	Environment uint64  `json:"environment"`
	Events      []event `json:"events"`
	// Changed has the variables that the test did not leave as it found them.
	Changed []string `json:"changed"`
}

type testLog struct {
	goroutine       *goroutine
	isParallel      bool
	isLookingUpFile bool
	isFull          bool

	// lock guards the rest, as other goroutines of the test use variables too.
	lock sync.Mutex
	savedLog
	nodes      int
	steps      int
	hasWritten bool
	variables  map[string]*variable
}

type variable struct {
	// earlierAssignments counts the project's. A test that finds a value put back checks the code that did so.
	earlierAssignments uint64
	address            any
	// first is the fingerprint at the test's first use.
	first    uint64
	mayWrite bool
	// isTarget says whether a statement of the project wrote to it by its name.
	isTarget bool
	// loggedAt keeps a loop from logging one use again and again.
	loggedAt map[string]int
}

var (
	// The tests do not see the variable, and so their child processes log nothing.
	logPath = takeVariable("NOREN_TRACE_LOG")
	started sync.Map
	// fixedVariables has the fingerprints of large variables, and nil for any that may be written.
	fixedVariables sync.Map
	tooLarge       sync.Map
	saving         sync.Mutex
)

func takeVariable(name string) string {
	defer os.Unsetenv(name)
	return os.Getenv(name)
}

func startLog(t *testing.T) {
	own := ownGoroutine()
	if logPath == "" || own.log != nil && own.log.goroutine == own {
		return
	}
	// synctest runs a new T under the name of the old one.
	if _, isKnown := started.LoadOrStore(t.Name(), true); isKnown || t.Name() == "" {
		return
	}
	log := &testLog{goroutine: own, variables: map[string]*variable{}}
	log.Name = t.Name()
	if parent := own.log; parent != nil {
		parent.add(event{Kind: "subtest", Name: log.Name})
		log.isParallel = parent.isParallel
	}
	log.Environment = environment()
	// The first clean-up runs last.
	t.Cleanup(func() { log.save(!t.Failed() && !t.Skipped()) })
	*own = goroutine{log: log}
}

// environment hashes the state of the process that Go's library reads by itself.
func environment() uint64 {
	folder, _ := syscall.Getwd()
	hash := mix(hashOfText(folder), hashOfText(time.Local.String()))
	for _, entry := range os.Environ() {
		// A sum, as t.Setenv may change the order.
		hash += mix(0, hashOfText(entry))
	}
	return hash
}

func (log *testLog) add(next event) {
	log.lock.Lock()
	defer log.lock.Unlock()
	log.addLocked(next)
}

func (log *testLog) addLocked(next event) {
	if len(log.Events) < mostEvents {
		log.Events = append(log.Events, next)
	} else {
		log.isFull = true
	}
}

// addStep logs a probe of test code, after the effects of what ran since the last one.
func (log *testLog) addStep(step event) {
	if log == nil {
		return
	}
	log.lock.Lock()
	defer log.lock.Unlock()
	log.addEffects()
	log.addLocked(step)
	log.steps++
}

func (log *testLog) addEffects() {
	if effects := log.goroutine.effects; effects != 0 {
		log.addLocked(event{Kind: "effects", Value: uint64(effects)})
		log.hasWritten = log.hasWritten || effects&writesMemory != 0
		log.goroutine.effects = 0
	}
}

func (log *testLog) fingerprint(value reflect.Value, mode fingerprintMode) uint64 {
	log.lock.Lock()
	defer log.lock.Unlock()
	return log.fingerprintLocked(value, mode)
}

func (log *testLog) fingerprintLocked(value reflect.Value, mode fingerprintMode) uint64 {
	hash, nodes := fingerprintOf(value, mode, mostNodes-log.nodes)
	if log.nodes += nodes; log.nodes >= mostNodes {
		log.isFull = true
	}
	return hash
}

// assignments has a counter for each package variable, by its name.
var assignments sync.Map

func assignmentsTo(name string) *atomic.Uint64 {
	counter, ok := assignments.Load(name)
	if !ok {
		counter, _ = assignments.LoadOrStore(name, new(atomic.Uint64))
	}
	return counter.(*atomic.Uint64)
}

// useVariable logs no event for the kind "".
func (log *testLog) useVariable(kind, name string, address any) {
	mayWrite := kind != "reads"
	if log == nil || log.isFull {
		if mayWrite {
			fixedVariables.Store(name, nil)
		}
		return
	}
	log.lock.Lock()
	defer log.lock.Unlock()
	used := log.variables[name]
	if used == nil {
		used = &variable{address: address, first: log.stateOf(name, address), loggedAt: map[string]int{}}
		used.earlierAssignments = assignmentsTo(name).Load()
		log.variables[name] = used
	}
	if mayWrite && !used.mayWrite {
		used.mayWrite = true
		fixedVariables.Store(name, nil)
	}
	used.isTarget = used.isTarget || kind == "changes"
	if kind != "" && used.loggedAt[kind] != log.steps {
		used.loggedAt[kind] = log.steps
		log.addLocked(event{Kind: kind, Name: name, Value: used.first + used.earlierAssignments})
	}
}

func (log *testLog) stateOf(name string, address any) uint64 {
	if _, isTooLarge := tooLarge.Load(name); isTooLarge {
		log.isFull = true
		return 0
	}
	if known, _ := fixedVariables.Load(name); known != nil {
		return known.(uint64)
	}
	before := log.nodes
	state := log.fingerprintLocked(reflect.ValueOf(address), ofVariable)
	if log.isFull && log.nodes-before > mostNodes/2 {
		tooLarge.Store(name, true)
	} else if log.nodes-before > largeVariable && !log.isFull {
		fixedVariables.LoadOrStore(name, state)
	}
	return state
}

func (log *testLog) save(passed bool) {
	log.lock.Lock()
	defer log.lock.Unlock()
	log.addEffects()
	log.findChanges()
	log.Passed, log.IsFull = passed, log.isFull
	// A goroutine that outlives the test adds nothing more.
	log.isFull = true

	saving.Lock()
	defer saving.Unlock()
	// A log that is missing only leaves its test uncompared.
	if file, err := os.OpenFile(logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(log.savedLog)
		_ = file.Close()
	}
	log.Events = nil
}

// findChanges does not read what a parallel test may be writing. There it goes by the statements.
func (log *testLog) findChanges() {
	for name, used := range log.variables {
		if !used.mayWrite || log.isFull {
			continue
		}
		isChanged := used.isTarget && log.hasWritten
		if !log.isParallel {
			isChanged = log.stateOf(name, used.address) != used.first
		}
		if isChanged {
			log.Changed = append(log.Changed, name)
		}
	}
	sort.Strings(log.Changed)
	if environment() != log.Environment {
		log.Changed = append(log.Changed, "os.Environ")
	}
}
