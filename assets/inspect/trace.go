package main

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"sort"
	"strings"
)

// This file answers the two questions around a traced run. The probes allocate and read whole
// values, so they have a `go test` of their own.
//
// 1. A helper type-checks the tests. An overlay gives each condition, call and loop in them a
//    probe, and adds `assets/tracer` to the module.
// 2. The project's statements get probes too: for a use of a package variable, and for a write to
//    memory that outlives the call.
// 3. All tests of the package that had passed run, in order, with their recorded flags but
//    without `-race`. Each logs its path and its fingerprints.
// 4. The helper replays each test's code along that path, and notes where each value came from.
//    That gives the steps.

// tracerFolder is where an overlay puts assets/tracer, below the root of a module.
const tracerFolder = "norentrace"

type tracedFile struct {
	Path  string `json:"path"`
	Hash  string `json:"sha256"`
	Edits []edit `json:"edits"`
}

// findTraceProbes gives the edits of the packages' tests, and of all the project's code that they link.
func findTraceProbes(flags, patterns []string) any {
	tested, libraries := loadTests(flags, patterns)
	if len(tested) == 0 {
		return map[string]any{"files": []tracedFile{}, "tracer": ""}
	}
	var project []listed
	for _, pkg := range libraries.packages {
		if pkg.inProject() {
			project = append(project, pkg)
		}
	}
	sort.Slice(project, func(a, b int) bool { return project[a].ImportPath < project[b].ImportPath })
	module := project[0].Module
	files := []tracedFile{}
	add := func(f *file, edits []edit) {
		if len(edits) > 0 {
			clause := wrap(f.syntax.Name, "", fmt.Sprintf("; import _noren %q", module.Path+"/"+tracerFolder))
			files = append(files, tracedFile{Path: f.path, Hash: hashOfFile(f), Edits: append(edits, clause)})
		}
	}
	for _, pkg := range project {
		for _, f := range typeCheck(pkg, libraries.compiled) {
			add(f, probeProject(f, libraries))
		}
	}
	for _, tests := range tested {
		sites := findTraceSites(newFailures(tests, libraries))
		for _, f := range tests.files {
			add(f, sites.edits[f])
		}
	}
	return map[string]any{"files": files, "tracer": filepath.Join(module.Dir, tracerFolder)}
}

func hashOfFile(f *file) string { return fmt.Sprintf("%x", sha256.Sum256(f.text)) }

// trace and tracedStep are declared again in src/model/trace.rs.
type trace struct {
	// Files has the names of those that the places are in.
	Files      []string     `json:"files"`
	Steps      []tracedStep `json:"steps"`
	Obstacle   obstacle     `json:"obstacle,omitempty"`
	StoppedAt  *[2]int      `json:"stoppedAt,omitempty"`
	IsParallel bool         `json:"isParallel"`
	IsNeeded   bool         `json:"isNeeded"`
	Changes    []string     `json:"changes,omitempty"`
}

type tracedStep struct {
	Kind stepKind `json:"kind"`
	Name string   `json:"name"`
	// ID has 52 bits, which any reader of JSON keeps.
	ID   uint64 `json:"id"`
	Form uint32 `json:"form"`
	// Order counts through the steps of a test function and its subtests.
	Order    int      `json:"order"`
	Line     [2]int   `json:"line"`
	IsOfRow  bool     `json:"isOfRow"`
	Literals [][3]int `json:"literals,omitempty"`
}

// replayLogs reads the logs in the folder that NOREN_TRACE_LOGS names. Each package's is named by
// the hash of its import path.
func replayLogs(flags, patterns []string) any {
	tested, libraries := loadTests(flags, patterns)
	byPackage := map[string]map[string]*trace{}
	for _, tests := range tested {
		name := fmt.Sprintf("%x", sha256.Sum256([]byte(tests.path)))
		logs, names := readLogs(filepath.Join(os.Getenv("NOREN_TRACE_LOGS"), name))
		tests.findVariables()
		index := newTraceIndex(findTraceSites(newFailures(tests, libraries)))
		functions := testFunctions(index)
		traces := map[string]*trace{}
		for _, name := range names {
			if function := functions[name]; function != nil {
				test, steps := replayFunction(index, logs, function)
				addTraces(traces, test)
				addSteps(traces, steps)
			}
		}
		byPackage[tests.path] = traces
	}
	return byPackage
}

// testFunctions gives nil for a name that both the package and its external tests have.
func testFunctions(index *traceIndex) map[string]*types.Func {
	functions := map[string]*types.Func{}
	for object, declaration := range index.declarations {
		if function, ok := object.(*types.Func); ok && declaration.Recv == nil && strings.HasPrefix(object.Name(), "Test") {
			if _, isTaken := functions[object.Name()]; isTaken {
				function = nil
			}
			functions[object.Name()] = function
		}
	}
	return functions
}

// testsIn gives the outermost tests at or below an owner.
func testsIn(o *owner) (tests []*owner) {
	if o.log != nil {
		return []*owner{o}
	}
	for _, child := range o.children {
		tests = append(tests, testsIn(child)...)
	}
	return tests
}

// goesWith gives the test whose deletion takes an owner's steps away.
func goesWith(o *owner) *owner {
	if tests := testsIn(o); len(tests) == 1 {
		return tests[0]
	}
	return o.test()
}

func addTraces(traces map[string]*trace, o *owner) {
	if o.log != nil {
		own := &trace{Files: []string{}, Steps: []tracedStep{}, Obstacle: o.obstacle}
		own.IsParallel, own.Changes = o.isParallel, o.log.Changed
		if o.stoppedAt.IsValid() {
			line := own.lineOf(o.stoppedAt)
			own.StoppedAt = &line
		}
		traces[o.log.Name] = own
	}
	for _, child := range o.children {
		addTraces(traces, child)
	}
	for i := 0; o.isNeeded && i < len(testsIn(o)); i++ {
		traces[testsIn(o)[i].log.Name].IsNeeded = true
	}
}

func addSteps(traces map[string]*trace, steps []*step) {
	// A read or a check that is repeated between two calls is one step.
	type ownedID struct {
		test *owner
		id   uint64
	}
	sinceCall := map[ownedID]bool{}
	for order, s := range steps {
		key := ownedID{test: goesWith(s.owner), id: hashOf(s.kind, s.id, s.control)}
		if s.kind == callStep {
			sinceCall = map[ownedID]bool{}
		}
		if sinceCall[key] || key.test.obstacle != "" {
			continue
		}
		sinceCall[key] = true
		own := traces[key.test.log.Name]
		own.Steps = append(own.Steps, tracedStep{
			Kind: s.kind, Name: s.name, Order: order, Line: own.lineOf(s.position),
			ID: key.id >> 12, Form: uint32(hashOf(s.kind, s.form)),
			IsOfRow: s.owner.test() != key.test, Literals: own.rangesOf(s),
		})
	}
}

func (t *trace) fileOf(position token.Pos) int {
	name := filepath.Base(at(position).Filename)
	for number, known := range t.Files {
		if known == name {
			return number
		}
	}
	t.Files = append(t.Files, name)
	return len(t.Files) - 1
}

func (t *trace) lineOf(position token.Pos) [2]int {
	return [2]int{t.fileOf(position), at(position).Line}
}

// rangesOf gives where a step's values are written. Their text is not stored.
func (t *trace) rangesOf(s *step) (ranges [][3]int) {
	isListed := map[ast.Expr]bool{}
	for _, literal := range s.literals {
		if !isListed[literal] && s.kind != readStep && len(ranges) < mostLiterals {
			isListed[literal] = true
			ranges = append(ranges, [3]int{t.fileOf(literal.Pos()), at(literal.Pos()).Offset, at(literal.End()).Offset})
		}
	}
	return ranges
}
