// Added to each mutated package. noren replaces the package's name, and fills in the first three constants.

package mutated

import (
	_norenErrors "errors"
	_norenOS "os"
	_norenRuntime "runtime"
	_norenStrconv "strconv"
	_norenStrings "strings"
	_norenAtomic "sync/atomic"
	_norenTime "time"
)

const _norenMutants = 0

// The path is compiled in, as a test may clear the environment of a program that it starts.
const _norenOrderFile = ""

// The paths of the project's modules, with a space between them.
const _norenModules = ""

// In a probe no mutant is on, and each notes whether it would have changed anything.
const _norenProbe = -1

// A probe notes a site's runs at each power of two from here on.
const _norenFewRuns = 128

var _norenError = _norenErrors.New("mutant")

// Tests may replace os.Stderr.
var _norenStderr = _norenOS.Stderr

// Mutants are numbered from 1. The limit is the most runs that the mutant's site may have, or 0.
var _norenMutant, _norenLimit, _norenLog = _norenReadOrder()

var _norenSites [_norenMutants + 1]struct{ runs, changed, mayHaveChanged, called uint32 }

// The order is the file's first line: "off", "probe LOG" or "on NUMBER LIMIT".
func _norenReadOrder() (int, uint64, *_norenOS.File) {
	text, _ := _norenOS.ReadFile(_norenOrderFile)
	line, _, _ := _norenStrings.Cut(string(text), "\n")
	verb, rest, _ := _norenStrings.Cut(line, " ")
	switch verb {
	case "probe":
		log, _ := _norenOS.OpenFile(rest, _norenOS.O_WRONLY|_norenOS.O_APPEND|_norenOS.O_CREATE, 0600)
		log.WriteString("ready\n")
		return _norenProbe, 0, log
	case "on":
		first, second, _ := _norenStrings.Cut(rest, " ")
		number, _ := _norenStrconv.Atoi(first)
		limit, _ := _norenStrconv.ParseUint(second, 10, 64)
		return number, limit, nil
	}
	return 0, 0, nil
}

// Each site calls just one of these four. They are not inlined, which would slow the compiler.

//go:noinline
func _norenOn(number int) bool {
	if _norenMutant == _norenProbe {
		_norenNoteChange(number)
	}
	return _norenRun(number)
}

//go:noinline
func _norenOnEntry(number int, returnsError bool) bool {
	if _norenMutant == _norenProbe {
		if returnsError && _norenAtomic.LoadUint32(&_norenSites[number].changed) == 0 {
			_norenNote(number, "fallible")
		}
		_norenNoteChange(number)
		_norenNoteCaller(number)
	}
	return _norenRun(number)
}

//go:noinline
func _norenOnUnsure(number int) bool {
	if _norenMutant == _norenProbe && _norenAtomic.SwapUint32(&_norenSites[number].mayHaveChanged, 1) == 0 {
		_norenNote(number, "unsure")
	}
	return _norenRun(number)
}

// differs has no side effect. It is nil where another call notes the change.
//
//go:noinline
func _norenOnIf(number int, differs func() bool) bool {
	isOpen := _norenMutant == _norenProbe && _norenAtomic.LoadUint32(&_norenSites[number].changed) == 0
	if isOpen && differs != nil && _norenHoldsOrPanics(differs) {
		_norenNoteChange(number)
	}
	return _norenRun(number)
}

func _norenHoldsOrPanics(condition func() bool) (holds bool) {
	holds = true
	defer func() { recover() }()
	return condition()
}

func _norenRun(number int) bool {
	if _norenMutant != number && _norenMutant != _norenProbe {
		return false
	}
	runs := _norenAtomic.AddUint32(&_norenSites[number].runs, 1)
	if _norenMutant == _norenProbe {
		if runs >= _norenFewRuns && runs&(runs-1) == 0 {
			_norenNote(number, _norenStrconv.FormatUint(uint64(runs), 10))
		}
		return false
	}
	if _norenLimit > 0 && uint64(runs) > _norenLimit && _norenIsPastGrace() {
		// A panic could be recovered.
		_norenStderr.WriteString("\nnoren: the mutant makes an endless loop\n")
		_norenOS.Exit(3)
	}
	return true
}

// A mutant that only defeats a cache runs its site far more often too, and then ends.
const _norenGrace = 100 * _norenTime.Millisecond

var _norenPassedLimitAt int64

func _norenIsPastGrace() bool {
	now := _norenTime.Now().UnixNano()
	_norenAtomic.CompareAndSwapInt64(&_norenPassedLimitAt, 0, now)
	return now-_norenAtomic.LoadInt64(&_norenPassedLimitAt) > int64(_norenGrace)
}

func _norenNoteChange(number int) {
	if _norenAtomic.SwapUint32(&_norenSites[number].changed, 1) == 0 {
		_norenNote(number, "changed")
	}
}

// Looking at the stack is slow, so a function that runs this often counts as called by the test.
const _norenMostCallers = 4096

// _norenNoteCaller notes a function that is called from outside the project's code: by a test, or by a library for it.
func _norenNoteCaller(number int) {
	site := &_norenSites[number]
	if _norenAtomic.LoadUint32(&site.called) != 0 {
		return
	}
	// The frames to skip are Callers, this function, _norenOnEntry and the mutated function.
	var callers [1]uintptr
	isFew := _norenAtomic.LoadUint32(&site.runs) < _norenMostCallers
	if isFew && _norenRuntime.Callers(4, callers[:]) == 1 && _norenIsInProject(callers[0]) {
		return
	}
	if _norenAtomic.SwapUint32(&site.called, 1) == 0 {
		_norenNote(number, "called")
	}
}

// Finding a caller's name allocates, which a test may measure, so the answers are kept.
var _norenCallersInProject [4093]uintptr

func _norenIsInProject(caller uintptr) bool {
	known := &_norenCallersInProject[caller%uintptr(len(_norenCallersInProject))]
	if _norenAtomic.LoadUintptr(known) == caller {
		return true
	}
	frame, _ := _norenRuntime.CallersFrames([]uintptr{caller}).Next()
	if _norenStrings.HasSuffix(frame.File, "_test.go") {
		return false
	}
	for _, module := range _norenStrings.Fields(_norenModules) {
		if _norenStrings.HasPrefix(frame.Function, module+".") || _norenStrings.HasPrefix(frame.Function, module+"/") {
			_norenAtomic.StoreUintptr(known, caller)
			return true
		}
	}
	return false
}

func _norenNote(number int, word string) {
	_norenLog.WriteString(_norenStrconv.Itoa(number) + " " + word + "\n")
}

// These two give back a value that can be worked out only once. The mutant matters if it is the telling one.

func _norenWatchBool(number int, telling, value bool) bool {
	if _norenMutant == _norenProbe && value == telling {
		_norenNoteChange(number)
	}
	return value
}

func _norenWatchInt(number, telling, value int) int {
	if _norenMutant == _norenProbe && value == telling {
		_norenNoteChange(number)
	}
	return value
}

// These choose between two literals.

func _norenInteger(isOn bool, mutated, original int64) int64 {
	if isOn {
		return mutated
	}
	return original
}

func _norenFloat(isOn bool, mutated, original float64) float64 {
	if isOn {
		return mutated
	}
	return original
}

func _norenString(isOn bool, mutated, original string) string {
	if isOn {
		return mutated
	}
	return original
}
