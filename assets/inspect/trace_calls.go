package main

import (
	"go/ast"
	"go/types"
)

// This file replays calls. One of test code is walked, and any other is known by its effects.

// functionValue is a literal with its variables, or a declared function.
type functionValue struct {
	literal  *ast.FuncLit
	scope    *scope
	declared *types.Func
	receiver *value
	// instance stands for the type arguments.
	instance uint64
}

// pendingCall has its operands evaluated.
type pendingCall struct {
	syntax    *ast.CallExpr
	function  value
	arguments []value
}

// frame is one call of a function of test code.
type frame struct {
	body     *ast.BlockStmt
	instance uint64
	// isTest is for a test's own function, whose lines the steps point at.
	isTest bool
	// statements has those that are running, outermost first.
	statements []ast.Stmt
	results    []*memory
	signature  *types.Signature
	deferred   []pendingCall
}

// A function of test code may call the project, so what a library does with it comes from there.
func closureOf(literal *ast.FuncLit, variables *scope, instance uint64) value {
	function := &functionValue{literal: literal, scope: variables, instance: instance}
	return value{term: term{id: hashOf("func", instance), fromProject: true}, function: function}
}

func (r *replay) namedFunction(e ast.Expr, declared *types.Func) value {
	function := &functionValue{declared: declared}
	instance := r.info.Instances[nameOf(e)].TypeArgs
	for i := 0; i < instance.Len(); i++ {
		function.instance = hashOf(function.instance, r.typeID(instance.At(i)))
	}
	if method, ok := e.(*ast.SelectorExpr); ok && r.syntax().isMethodValue(method) {
		receiver := r.receiverOf(method)
		function.receiver = &receiver
	}
	isOwn := inTestCode(declared) || r.isProjects(declared)
	return value{term: term{id: hashOf(declared.FullName(), function.instance), fromProject: isOwn}, function: function}
}

func (r *replay) receiverOf(method *ast.SelectorExpr) (receiver value) {
	selection := r.info.Selections[method]
	operand := r.locateOperand(method.X)
	fingerprint := uint64(0)
	if r.hasSite(receiverSite, method) {
		fingerprint = r.take("value", receiverSite, method)
	}
	path := selection.Index()
	located, t := r.fieldAt(operand, selection.Recv(), path[:len(path)-1])
	wanted := selection.Obj().Type().(*types.Signature).Recv().Type()
	switch isPointer := isKind[*types.Pointer](t); {
	case located.memory != nil && located.memory.content.isTest:
		return located.memory.content
	case isKind[*types.Pointer](wanted) && !isPointer:
		receiver, t = r.addressOf(located), wanted
	case !isKind[*types.Pointer](wanted) && isPointer:
		receiver = withoutNeedlessReach(r.load(r.dereference(r.load(located))), wanted)
	default:
		receiver = withoutNeedlessReach(r.load(located), t)
	}
	if !r.hasSite(receiverSite, method) {
		return receiver
	}
	if len(path) > 1 {
		t = nil
	}
	return r.observed(receiver, t, fingerprint)
}

func (r *replay) call(e *ast.CallExpr) []value {
	switch known := r.info.Types[e.Fun]; {
	case known.IsType():
		return []value{r.convert(r.evaluate(e.Args[0]), r.info.TypeOf(e.Args[0]), known.Type)}
	case r.log == nil:
		return []value{withMemory(r.describeCode(nil, e))}
	case known.IsBuiltin():
		return []value{r.callBuiltin(e)}
	}
	return r.invoke(r.prepare(e))
}

func (r *replay) prepare(e *ast.CallExpr) pendingCall {
	call := pendingCall{syntax: e, function: r.evaluate(e.Fun), arguments: r.evaluateAll(e.Args)}
	signature := r.signatureOf(call)
	last := signature.Params().Len() - 1
	for i, argument := range call.arguments {
		t := signature.Params().At(min(i, last)).Type()
		if signature.Variadic() && i >= last && !e.Ellipsis.IsValid() {
			t = t.(*types.Slice).Elem()
		}
		call.arguments[i] = r.assignable(argument, t)
	}
	return call
}

// signatureOf gives that of a clean-up for a call with no syntax.
func (r *replay) signatureOf(call pendingCall) *types.Signature {
	if call.syntax == nil {
		return types.NewSignatureType(nil, nil, nil, nil, nil, false)
	}
	return r.info.TypeOf(call.syntax.Fun).Underlying().(*types.Signature)
}

func (r *replay) deferCall(e *ast.CallExpr) {
	if r.info.Types[e.Fun].IsBuiltin() {
		r.giveUp(unknownCode)
	}
	r.frame.deferred = append(r.frame.deferred, r.prepare(e))
	// A crash may no longer fail the test.
	if r.recovers(e) {
		r.open(&branch{id: r.describeCode(nil, e).id, extent: r.frame.body})
	}
}

func (r *replay) invoke(call pendingCall) []value {
	switch f := call.function.function; {
	case f == nil:
		return r.callOutside(call)
	case f.receiver != nil && f.receiver.isTest:
		return r.callTesting(f.declared.Name(), call)
	case r.syntaxOf(f) != nil:
		return r.callTestCode(call, false)
	}
	return r.callOutside(call)
}

// syntaxOf gives nil for a function that is no test code, and for a method that waits for its receiver.
func (r *replay) syntaxOf(f *functionValue) ast.Node {
	if f == nil {
		return nil
	} else if f.literal != nil {
		return f.literal
	}
	declaration := r.declarations[f.declared]
	if declaration == nil || !r.hasSite(entrySite, declaration) || declaration.Recv != nil && f.receiver == nil {
		return nil
	}
	return declaration
}

func (r *replay) callTestCode(call pendingCall, isTest bool) []value {
	function := call.function.function
	syntax := r.syntaxOf(function)
	r.take("enter", entrySite, syntax)
	outerFrame, outerScope := r.frame, r.scope
	r.frame, r.scope = &frame{body: bodyOf(syntax), instance: function.instance, isTest: isTest}, function.scope
	r.enterScope()
	r.bind(call, syntax)

	r.runList(r.frame.body.List)
	decisions := r.closeBranches(r.frame.body)
	for i := len(r.frame.deferred) - 1; i >= 0; i-- {
		r.invokeLater(r.frame.deferred[i], decisions)
	}
	if _, ok := r.log.take("exit", 0); !ok {
		r.giveUp(unknownCode)
	}
	var results []value
	for _, result := range r.frame.results {
		results = append(results, r.load(place{memory: result}))
		if len(decisions) > 0 {
			results[len(results)-1] = r.derive("after", append(decisions, results[len(results)-1])...)
		}
	}
	r.frame, r.scope = outerFrame, outerScope
	return results
}

// invokeLater makes a deferred call, which some decisions may have had a part in.
func (r *replay) invokeLater(call pendingCall, decisions []value) {
	outer := r.branches
	for _, decision := range decisions {
		r.open(&branch{id: decision.id})
	}
	if r.frame.isTest && call.syntax != nil {
		r.position = call.syntax.Pos()
	}
	r.invoke(call)
	r.branches = outer
}

// bind declares a function's receiver, parameters and results.
func (r *replay) bind(call pendingCall, syntax ast.Node) {
	function := call.function.function
	if function.literal != nil {
		r.frame.signature = r.info.TypeOf(function.literal).(*types.Signature)
	} else {
		r.frame.signature = function.declared.Type().(*types.Signature)
	}
	if declaration, ok := syntax.(*ast.FuncDecl); ok && declaration.Recv != nil {
		for _, name := range declaration.Recv.List[0].Names {
			r.declare(r.info.Defs[name], *function.receiver)
		}
	}
	parameters, arguments := r.frame.signature.Params(), call.arguments
	if last := parameters.Len() - 1; r.frame.signature.Variadic() && !call.syntax.Ellipsis.IsValid() {
		t := parameters.At(last).Type()
		arguments = append(arguments[:last:last], r.appended(r.zero(t), t, arguments[last:]))
	}
	for i, argument := range arguments {
		r.declare(parameters.At(i), argument)
	}
	for i := 0; i < r.frame.signature.Results().Len(); i++ {
		result := r.frame.signature.Results().At(i)
		r.declare(result, r.zero(result.Type()))
		r.frame.results = append(r.frame.results, r.scope.find(result))
	}
}

func (r *replay) setResults(values []value) {
	for i, v := range values {
		r.store(place{memory: r.frame.results[i]}, r.assignable(v, r.frame.signature.Results().At(i).Type()))
	}
}

func (r *replay) callBuiltin(e *ast.CallExpr) value {
	name := nameOf(e.Fun).Name
	var operands []value
	for _, argument := range e.Args {
		if known := r.info.Types[argument]; known.IsType() {
			operands = append(operands, value{term: r.typeTerm(known.Type)})
		} else {
			operands = append(operands, r.evaluate(argument))
		}
	}
	t := r.info.TypeOf(e)
	switch {
	case name == "len":
		return r.length(operands[0], r.info.TypeOf(e.Args[0]))
	case name == "append":
		return r.callAppend(e, operands)
	case name == "new" && r.info.Types[e.Args[0]].IsType():
		return r.addressOf(place{memory: newMemory(r.zero(r.info.TypeOf(e.Args[0])))})
	case name == "new":
		return r.addressOf(place{memory: newMemory(operands[0])})
	case name == "make" && isKind[*types.Map](t):
		return pointerTo(newMemory(value{term: r.typeTerm(t), parts: []*memory{}}))
	case name == "make":
		return withMemory(r.derive(name, operands...).term)
	case name == "recover":
		return value{term: term{id: hashOf(name, r.owner.calls), form: hashOf(name), fromProject: true}}
	case name == "panic":
		r.giveUp(unknownCode)
	case name == "close":
		return r.useChannel(name, operands...)
	case writingBuiltins[name]:
		write := r.derive(name, operands...)
		r.noteRead(write.term, false)
		r.write(name, write.term, write.reach)
		return write
	}
	return r.derive(name, operands...)
}

func (r *replay) length(v value, t types.Type) value {
	switch {
	case v.isNil || v.parts != nil:
		return r.scalarValue(types.Typ[types.Int], uint64(len(v.parts)))
	case v.target != nil && v.target.content.parts != nil && (v.target.isKnown() || !isKind[*types.Map](t)):
		v.target.writer.isUsedBy(r.owner)
		return r.scalarValue(types.Typ[types.Int], uint64(len(v.target.content.parts)))
	case !isKind[*types.Map](t) && !isKind[*types.Chan](t):
		// The length of a slice is a part of its value.
		v.reach = nil
		return r.derive("len", v)
	}
	return r.load(place{opaque: r.derive("len", v)})
}

func (r *replay) callAppend(e *ast.CallExpr, operands []value) value {
	list, more := operands[0], operands[1:]
	isKnown := list.isNil || list.target != nil && !list.target.isShared
	if isKnown && !e.Ellipsis.IsValid() {
		return r.appended(list, r.info.TypeOf(e), more)
	}
	// It may write to the array of a slice that the project gave.
	longer := r.derive("append", operands...).term
	r.noteRead(longer, false)
	r.write("append", longer, r.describe(list).reach)
	return withMemory(longer)
}

func (r *replay) appended(list value, t types.Type, more []value) value {
	if len(more) == 0 {
		return list
	}
	longer := value{term: r.typeTerm(t)}
	if list.target != nil {
		longer.parts = r.load(place{memory: list.target}).parts
	}
	for _, element := range more {
		longer.parts = append(longer.parts, newMemory(r.assignable(element, t.Underlying().(*types.Slice).Elem())))
	}
	return pointerTo(newMemory(longer))
}

type testingCall int

const (
	otherTestingCall testingCall = iota
	failingCall
	skippingCall
	loggingCall
)

var testingCalls = map[string]testingCall{
	"Error": failingCall, "Errorf": failingCall, "Fatal": failingCall, "Fatalf": failingCall,
	"Fail": failingCall, "FailNow": failingCall,
	"Skip": skippingCall, "Skipf": skippingCall, "SkipNow": skippingCall,
	"Log": loggingCall, "Logf": loggingCall, "Helper": loggingCall,
}

func (r *replay) callTesting(name string, call pendingCall) []value {
	switch {
	case testingCalls[name] == loggingCall:
	case testingCalls[name] != otherTestingCall:
		r.giveUp(notPassed)
	case name == "Run":
		r.runSubtest(call.arguments[1])
		return []value{r.boolValue(true)}
	case name == "Parallel":
		r.owner.test().isParallel = true
	case name == "Cleanup":
		test := r.owner.test()
		test.cleanups = append(test.cleanups, pendingCall{function: call.arguments[0]})
	case name == "TempDir":
		return r.resultsOf(call, r.newFolder(term{id: hashOf(name)}))
	case name == "Name":
		return r.resultsOf(call, term{id: hashOf(r.log.Name)})
	case name == "Context" || name == "Failed" || name == "Skipped":
		return r.resultsOf(call, term{id: hashOf(name)})
	default:
		return r.resultsOf(call, r.changeWorld("t."+name, r.derive(name, call.arguments...).term).term)
	}
	return nil
}
