// Compiled into gocheck: makes a subtest of each suite and method.

package patched

import "reflect"

var (
	norenRunner  *suiteRunner
	norenMethods map[*methodType]norenCase // Those that have yet to run.
)

// norenPlan leaves out the methods that -run and -skip do. A suite that a method runs is a part of that method.
func norenPlan(runner *suiteRunner) (end func()) {
	if norenRoot == nil || norenRunner != nil {
		return func() {}
	}
	suiteType := reflect.TypeOf(runner.suite)
	if suiteType.Kind() == reflect.Ptr {
		suiteType = suiteType.Elem()
	}
	suite := norenRoot.Declare(suiteType.Name()).(norenCase)
	all := runner.tests
	runner.tests, norenMethods = nil, map[*methodType]norenCase{}
	for _, method := range all {
		if own := suite.Declare(method.Info.Name).(norenCase); own.IsWanted() {
			runner.tests, norenMethods[method] = append(runner.tests, method), own
			own.Await()
		}
	}
	if len(runner.tests) == 0 && !suite.IsOnTheWay() {
		return func() {}
	}
	norenRunner = runner
	suite.Await()
	suite.Begin()
	return func() {
		for _, method := range runner.tests {
			if missed := norenMethods[method]; missed != nil {
				missed.Begin()
				missed.End("SKIP")
			}
		}
		norenRunner = nil
		if runner.tracker.result.Passed() {
			suite.End("PASS")
		} else {
			suite.End("FAIL")
		}
	}
}

func (runner *suiteRunner) runTest(method *methodType) *C {
	own := norenMethods[method]
	if own == nil {
		return runner.norenRunTest(method)
	}
	delete(norenMethods, method)
	own.Begin()
	c := runner.norenRunTest(method)
	switch c.status() {
	case succeededSt:
		own.End("PASS")
	case skippedSt:
		own.End("SKIP")
	default:
		own.End("FAIL")
	}
	return c
}
