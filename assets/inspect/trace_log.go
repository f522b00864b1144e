package main

import (
	"encoding/json"
	"os"
)

// This file reads what assets/tracer logged.

type logEvent struct {
	Kind  string
	Site  uint32
	Value uint64
	Name  string
}

type testLog struct {
	Name        string
	Passed      bool
	IsFull      bool
	Environment uint64
	Events      []logEvent
	Changed     []string
	// next is the first event that the replay has not taken.
	next int
}

// The bits of an "effects" event.
const (
	changedWorld = 1 << iota
	askedName
	enteredProject
	wroteMemory
)

// callEffects is what happened during a call that left test code.
type callEffects struct {
	bits      uint64
	variables []logEvent
	// calledBack says whether test code ran, and startedSubtest whether a test did.
	calledBack, startedSubtest bool
	// inputs hashes the files that were opened, and the values in callbacks.
	inputs uint64
}

func (e callEffects) has(bit uint64) bool { return e.bits&bit != 0 }

// readLogs gives each test's log by its name. A process that crashed leaves those of the tests before.
func readLogs(path string) (logs map[string]*testLog, names []string) {
	logs = map[string]*testLog{}
	file, err := os.Open(path)
	if err != nil {
		return logs, nil
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); ; {
		log := &testLog{}
		if decoder.Decode(log) != nil {
			return logs, names
		}
		if logs[log.Name] == nil {
			logs[log.Name] = log
			names = append(names, log.Name)
		}
	}
}

// scan passes over callbacks and effects, and gives the index of the next probe of the function
// that is running. It stops early at an event that isWanted takes.
func (log *testLog) scan(isWanted func(logEvent) bool, pass func(logEvent)) int {
	depth := 0
	for i := log.next; i < len(log.Events); i++ {
		event := log.Events[i]
		isProbe := event.Kind == "mark" || event.Kind == "value" || event.Kind == "exit"
		if depth == 0 && (isProbe || isWanted(event)) {
			return i
		}
		switch event.Kind {
		case "enter":
			depth++
		case "exit":
			depth--
		}
		pass(event)
	}
	return len(log.Events)
}

// take moves past the next probe if it is this one.
func (log *testLog) take(kind string, site uint32) (event logEvent, ok bool) {
	isWanted := func(event logEvent) bool { return event.Kind == kind && event.Site == site }
	i := log.scan(isWanted, func(logEvent) {})
	if i == len(log.Events) || !isWanted(log.Events[i]) {
		return event, false
	}
	log.next = i + 1
	return log.Events[i], true
}

// effects takes no event. Where no probe parts two calls, each gets the effects of both.
func (log *testLog) effects() (effects callEffects) {
	log.scan(func(logEvent) bool { return false }, func(event logEvent) {
		switch event.Kind {
		case "effects":
			effects.bits |= event.Value
		case "reads", "shares", "changes":
			effects.variables = append(effects.variables, event)
		case "enter":
			effects.calledBack = true
		case "subtest":
			effects.startedSubtest = true
		case "file", "value":
			effects.inputs = hashOf(effects.inputs, event.Value)
		}
	})
	return effects
}

// isAtEnd says whether the test did nothing more than leave its functions.
func (log *testLog) isAtEnd() bool {
	for _, event := range log.Events[log.next:] {
		if event.Kind != "exit" && event.Kind != "effects" {
			return false
		}
	}
	return !log.IsFull
}
