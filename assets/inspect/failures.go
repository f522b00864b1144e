package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// This file says which pieces of test code can fail a test. Where it cannot tell, they can.

// callKind is what a call in test code can do to the test.
type callKind int

const (
	// harmlessCall cannot fail the test, except by a crash.
	harmlessCall callKind = iota
	// failureCall fails it whenever it runs.
	failureCall
	// helperCall goes to test code, which has probes of its own.
	helperCall
	// assertionCall goes to other code that may fail it.
	assertionCall
)

// testFunction is a declaration or a literal in test code.
type testFunction struct {
	body      *ast.BlockStmt
	signature types.Type
	// name is that of a method, by which an interface may call it.
	name string
	// isValue says whether it may be called through a variable.
	isValue bool
	// mayFail says whether a call of it can fail a test, and alwaysFails whether every call does.
	mayFail, alwaysFails bool
}

type failures struct {
	*testPackage
	libraries *importGraph
	declared  map[types.Object]*testFunction
	literals  map[*ast.FuncLit]*testFunction
	// failingValues and failingMethods are the functions that may fail, and be called dynamically.
	failingValues  []*testFunction
	failingMethods map[string]bool
	// subtests has the literals that are given to Run.
	subtests map[*ast.FuncLit]bool
	// called has the names that stand for a call's function.
	called map[*ast.Ident]bool
}

func newFailures(tests *testPackage, libraries *importGraph) *failures {
	f := &failures{
		testPackage: tests, libraries: libraries,
		declared: map[types.Object]*testFunction{}, literals: map[*ast.FuncLit]*testFunction{},
		failingMethods: map[string]bool{}, subtests: map[*ast.FuncLit]bool{}, called: map[*ast.Ident]bool{},
	}
	all := f.findFunctions()
	for changed := true; changed; {
		changed = false
		for _, function := range all {
			if !function.mayFail && f.mayFail(function.body) {
				function.mayFail, changed = true, true
				f.failingMethods[function.name] = true
				if function.isValue {
					f.failingValues = append(f.failingValues, function)
				}
			}
			if !function.alwaysFails && f.alwaysFails(function.body.List) != nil {
				function.alwaysFails, changed = true, true
			}
		}
	}
	return f
}

func (p *testPackage) inspect(visit func(ast.Node)) {
	for _, file := range p.files {
		ast.Inspect(file.syntax, func(node ast.Node) bool {
			visit(node)
			return true
		})
	}
}

func (f *failures) findFunctions() (all []*testFunction) {
	var values []types.Object
	f.inspect(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if object := f.info.Defs[node.Name]; object != nil && node.Body != nil {
				declared := &testFunction{body: node.Body, signature: object.Type()}
				if node.Recv != nil {
					declared.name = node.Name.Name
				}
				f.declared[object] = declared
				all = append(all, declared)
			}
		case *ast.FuncLit:
			f.literals[node] = &testFunction{body: node.Body, signature: f.info.TypeOf(node), isValue: !f.subtests[node]}
			all = append(all, f.literals[node])
		case *ast.CallExpr:
			f.called[nameOf(node.Fun)] = true
			for _, argument := range node.Args {
				if literal, ok := argument.(*ast.FuncLit); ok && f.startsSubtest(node) {
					f.subtests[literal] = true
				}
			}
		case *ast.Ident:
			if !f.called[node] {
				values = append(values, f.used(node))
			}
		}
	})
	for _, object := range values {
		if declared := f.declared[object]; declared != nil {
			declared.isValue = true
		}
	}
	return all
}

// nameOf gives the last name of `f`, `x.f` or `f[T]`, and nil for any other expression.
func nameOf(e ast.Expr) *ast.Ident {
	switch e := unparenthesized(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return nameOf(e.X)
	case *ast.IndexListExpr:
		return nameOf(e.X)
	}
	return nil
}

// used gives what a name stands for. An instance of a generic function stands for its declaration.
func (p *testPackage) used(name *ast.Ident) types.Object {
	if function, ok := p.info.Uses[name].(*types.Func); ok {
		return function.Origin()
	}
	return p.info.Uses[name]
}

func (f *failures) startsSubtest(call *ast.CallExpr) bool {
	callee, ok := f.used(nameOf(call.Fun)).(*types.Func)
	if !ok {
		return false
	}
	if isGinkgo(callee) {
		name := strings.TrimPrefix(callee.Name(), "F")
		return name == "It" || name == "Specify" || name == "DescribeTable"
	}
	receiver := callee.Type().(*types.Signature).Recv()
	return callee.Name() == "Run" && receiver != nil && (pathOf(callee) == "testing" || onlyRunsTests(callee))
}

func (f *failures) kindOf(call *ast.CallExpr) callKind {
	if f.info.Types[call.Fun].IsType() {
		return harmlessCall
	}
	if _, isLiteral := unparenthesized(call.Fun).(*ast.FuncLit); isLiteral {
		return helperCall
	}
	switch callee := f.used(nameOf(call.Fun)).(type) {
	case *types.Builtin:
		if callee.Name() == "panic" {
			return failureCall
		}
		return harmlessCall
	case *types.Func:
		return f.kindOfStatic(callee, call)
	}
	return f.kindOfDynamic(call)
}

func (f *failures) kindOfStatic(callee *types.Func, call *ast.CallExpr) callKind {
	switch path := pathOf(callee); {
	case f.declared[callee] != nil:
		return helperCall
	case f.isFailure(callee):
		return failureCall
	case path == "testing" || onlyRunsTests(callee):
		return harmlessCall
	case f.libraries.packages[path].Standard && !strings.HasPrefix(path, "testing/") && !isAbstract(callee):
		return harmlessCall
	case !inTestCode(callee) && f.mayAssert(callee) || f.passesTestingT(call):
		return assertionCall
	case f.isPanickingHelper(callee):
		return assertionCall
	case isAbstract(callee):
		return helperCall
	}
	return harmlessCall
}

func isAbstract(method *types.Func) bool {
	receiver := method.Type().(*types.Signature).Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

func (f *failures) isFailure(callee *types.Func) bool {
	name := callee.Name()
	switch path := pathOf(callee); {
	case path == "testing":
		return isFailingMethod(callee)
	case path == "log":
		return strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic")
	case path == "os":
		return name == "Exit"
	case path == "runtime":
		return name == "Goexit"
	case isAbstract(callee) && isFailingMethod(callee):
		receiver := callee.Type().(*types.Signature).Recv().Type()
		return isTestingInterface(receiver) || isTestingT(receiver)
	default:
		return isNamedFailure(callee) && !inTestCode(callee) && f.libraries.hasAssertions(path)
	}
}

// kindOfDynamic takes a function in a field or variable of test code for test code. One from
// elsewhere that can fail a test counts where it is named.
func (f *failures) kindOfDynamic(call *ast.CallExpr) callKind {
	if t := f.info.TypeOf(call.Fun); t == nil || t == types.Typ[types.Invalid] {
		return assertionCall
	}
	holder := f.used(nameOf(call.Fun))
	isOwn := inTestCode(holder) && !f.isRangeVariable(holder)
	if !isOwn && (f.passesTestingT(call) || holder != nil && f.mayAssert(holder)) {
		return assertionCall
	}
	return helperCall
}

func (f *failures) passesTestingT(call *ast.CallExpr) bool {
	for _, argument := range call.Args {
		if isTestingT(f.info.TypeOf(argument)) {
			return true
		}
	}
	return false
}

// callMayFail says whether a call can fail the test, in its own code or in a helper's.
func (f *failures) callMayFail(call *ast.CallExpr) bool {
	if kind := f.kindOf(call); kind != helperCall {
		return kind != harmlessCall
	}
	callee := f.used(nameOf(call.Fun))
	if declared := f.declared[callee]; declared != nil {
		return declared.mayFail
	}
	if method, ok := callee.(*types.Func); ok {
		return f.failingMethods[method.Name()]
	}
	signature := f.info.TypeOf(call.Fun).Underlying()
	for _, value := range f.failingValues {
		if value.signature == nil || types.Identical(value.signature, signature) {
			return true
		}
	}
	// A variable may hold t.Errorf, or an assertion.
	return f.passesTestingT(call) || isVariadicProcedure(signature)
}

func isVariadicProcedure(t types.Type) bool {
	signature, ok := t.(*types.Signature)
	return ok && signature.Variadic() && signature.Results().Len() == 0
}

// mayFail leaves out subtests, which answer for themselves.
func (f *failures) mayFail(node ast.Node) bool {
	return f.firstFailing(node, token.NoPos, false) != nil
}

// firstFailing gives the first code below a node, and after a position, that can fail a test: a
// call, or a function such as t.Fail that is handed on.
func (f *failures) firstFailing(node ast.Node, after token.Pos, withSubtests bool) (found ast.Node) {
	ast.Inspect(node, func(node ast.Node) bool {
		if found != nil || node == nil || node.End() < after {
			return false
		}
		switch node := node.(type) {
		case *ast.FuncLit:
			return withSubtests || !f.subtests[node]
		case *ast.CallExpr:
			if node.Pos() >= after && f.callMayFail(node) {
				found = node
			}
		case *ast.Ident:
			if function, ok := f.used(node).(*types.Func); ok && node.Pos() >= after && f.isFailure(function) {
				found = node
			}
		}
		return true
	})
	return found
}

// alwaysFails gives the call by which some statements fail the test on no condition, if they do.
func (f *failures) alwaysFails(statements []ast.Stmt) *ast.CallExpr {
	for _, statement := range statements {
		if expression, ok := statement.(*ast.ExprStmt); ok {
			if call, ok := unparenthesized(expression.X).(*ast.CallExpr); ok {
				helper := f.declared[f.used(nameOf(call.Fun))]
				if f.kindOf(call) == failureCall || helper != nil && helper.alwaysFails {
					return call
				}
			}
		}
		if jumps(statement) {
			break
		}
	}
	return nil
}

// jumps says whether a statement can skip those after it.
func jumps(statement ast.Node) (found bool) {
	ast.Inspect(statement, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ReturnStmt, *ast.BranchStmt:
			found = true
		case *ast.FuncLit:
			return false
		}
		return !found
	})
	return found
}
