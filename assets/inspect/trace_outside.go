package main

import (
	"go/ast"
	"go/types"
	"sort"
	"strings"
)

// This file turns a call that leaves test code into a step, and works out what it may have changed.

func (r *replay) callOutside(call pendingCall) []value {
	effects := r.log.effects()
	var callee *types.Func
	operands := call.arguments
	identity := call.function
	if f := call.function.function; f != nil {
		callee, identity.function = f.declared, nil
		if f.receiver != nil {
			operands = append([]value{*f.receiver}, operands...)
		}
	}
	if callee != nil && isTestifyAssertion(callee) && !effects.calledBack && !hasAddressArgument(call.syntax) {
		return r.assert(call, callee, operands)
	}
	name := shortName(callee, call.syntax)
	terms := r.describeAll(operands)
	isSpread := call.syntax != nil && call.syntax.Ellipsis.IsValid()
	input := combine(hashOf(identity.id, isSpread), append([]term{r.describe(identity)}, terms...)...)

	// Only the project's own code tells when it writes.
	isProjects := callee != nil && r.isProjects(callee)
	does := changesWorld
	if isProjects {
		does = onlyReads
	} else if callee != nil {
		does = behaviourOf(callee)
	}
	runsOwnCode := effects.has(enteredProject) || effects.calledBack
	switch {
	case does == makesFolder:
		return r.resultsOf(call, r.newFolder(input))
	case isProjects || runsOwnCode || does == changesWorld || effects.has(changedWorld):
		return r.resultsOf(call, r.enterProject(name, input, does, effects))
	}
	return r.resultsOf(call, r.callLibrary(name, input, terms, does))
}

func shortName(callee *types.Func, syntax *ast.CallExpr) string {
	switch {
	case callee != nil:
		return callee.Name()
	case syntax != nil && nameOf(syntax.Fun) != nil:
		return nameOf(syntax.Fun).Name
	}
	return ""
}

// hasAddressArgument is for an assertion that gives a result back, as ErrorAs does.
func hasAddressArgument(call *ast.CallExpr) bool {
	for i := 0; call != nil && i < len(call.Args); i++ {
		if address, ok := call.Args[i].(*ast.UnaryExpr); ok && nameOf(address.X) != nil {
			return true
		}
	}
	return false
}

// assert leaves out the message, and whether the test goes on after a failure.
func (r *replay) assert(call pendingCall, callee *types.Func, operands []value) []value {
	name := callee.Name()
	parameters := callee.Type().(*types.Signature).Params()
	for i := 0; i < parameters.Len(); i++ {
		if parameter := parameters.At(i).Name(); parameter == "msg" || parameter == "msgAndArgs" {
			operands = operands[:len(operands)-len(call.arguments)+i]
			if parameter == "msg" {
				name = strings.TrimSuffix(name, "f")
			}
			break
		}
	}
	checked := r.derive(name, operands...).term
	if checked.fromProject {
		r.noteRead(checked, false)
		r.addStep(checkStep, name, checked)
	}
	return r.resultsOf(call, checked)
}

func (r *replay) callLibrary(name string, input term, operands []term, does behaviour) term {
	switch does {
	case writesArguments:
		r.write(name, input, input.reach)
	case writesFirst:
		r.noteRead(input, false)
		r.write(name, input, operands[0].reach)
	case readsSettings:
		input.id, input.fromProject = hashOf(input.id, r.owner.world, r.owner.environment), true
		input.form = hashOf(name)
		r.addStep(readStep, name, input)
	case readsClock:
		input.id = r.owner.numbered(hashOf(input.id, r.owner.calls))
		input.fromProject, input.varies = true, true
	default:
		r.noteRead(input, false)
	}
	return input
}

// enterProject adds a call that the project, or the state of the process, has a part in.
func (r *replay) enterProject(name string, input term, does behaviour, effects callEffects) term {
	given := input.reach
	written := given
	variables := effects.variables
	sort.SliceStable(variables, func(a, b int) bool { return variables[a].Name < variables[b].Name })
	for _, use := range variables {
		state := r.describe(pointerTo(r.variableOfProject(use.Name)))
		input.id = hashOf(input.id, state.id, use.Value)
		if use.Kind != "reads" {
			written = append(written[:len(written):len(written)], state.reach...)
		}
	}
	if !input.varies {
		input.id = hashOf(input.id, effects.inputs)
	}
	if effects.has(askedName) || effects.startedSubtest {
		input.id = hashOf(input.id, r.log.Name)
	}
	input.reach = written

	call := r.addCall(name, input)
	changesAll := does == changesWorld || effects.has(changedWorld) || effects.calledBack
	if changesAll {
		r.owner.world = call.id
	}
	if changesAll || effects.has(wroteMemory) || does == writesArguments || does == writesFirst {
		r.overwrite(call.reach, call)
	} else {
		// A call that only reads what it is given today may write it once it has a bug.
		r.overwrite(given, call)
	}
	return call
}

// addCall gives the term of the call's results.
func (r *replay) addCall(name string, input term) term {
	call := input
	call.id = r.owner.numbered(hashOf(input.id, r.owner.world, r.owner.environment))
	call.form, call.fromProject = hashOf(name), true
	r.addStep(callStep, name, call)
	r.owner.calls = hashOf(r.owner.calls, call.id)
	r.expose(call.reach)
	call.literals = nil
	return call
}

func (r *replay) changeWorld(name string, input term) value {
	return value{term: r.enterProject(name, input, changesWorld, callEffects{})}
}

// newFolder gives a temporary folder or file, which is like any other that was just made.
func (r *replay) newFolder(input term) term {
	folder := withMemory(term{id: r.owner.numbered(input.id), reach: input.reach})
	folder.reach[0].isFolder = true
	folder.fromProject, folder.varies = true, true
	return folder.term
}

func (r *replay) resultsOf(call pendingCall, made term) (results []value) {
	all := r.signatureOf(call).Results()
	for i := 0; i < all.Len(); i++ {
		result := made
		result.id = hashOf(made.id, i)
		if made.form != 0 {
			result.form = hashOf(made.form, i)
		}
		switch t := all.At(i).Type(); {
		case hasReferences(t):
			results = append(results, withMemory(result))
			if made.fromProject {
				r.expose(results[i].reach[:1])
			}
		case isError(t) && !made.fromProject:
			// Two errors with the same text are not equal.
			result.id = r.owner.numbered(result.id)
			fallthrough
		default:
			results = append(results, value{term: result})
		}
	}
	return results
}
