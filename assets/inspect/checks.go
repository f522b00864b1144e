package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// eventSite is a place in test code whose execution is recorded. src/model/checks.rs has the kinds.
type eventSite struct {
	Kind string `json:"kind"`
	Line int    `json:"line"`
	// AssertionLine is that of the first assertion in a loop, a condition or a callback.
	AssertionLine int  `json:"assertionLine,omitempty"`
	Edit          edit `json:"edit"`
}

type checkedFile struct {
	Path string `json:"path"`
	// Package is the name in the file's package clause.
	Package string      `json:"package"`
	Hash    string      `json:"sha256"`
	Sites   []eventSite `json:"sites"`
}

type checkedPackage struct {
	Folder string        `json:"folder"`
	Files  []checkedFile `json:"files"`
}

// A probe is a statement of its own, so it changes no value, no order of evaluation and no line.
const eventProbe = "_norenEvent(" + siteNumber + "); "

func findChecks(flags, patterns []string) any {
	tested, libraries := loadTests(flags, patterns)
	found := []checkedPackage{}
	for _, tests := range tested {
		tests.findVariables()
		analysis := newFailures(tests, libraries)
		checked := checkedPackage{Folder: tests.dir}
		for _, file := range tests.files {
			finder := &siteFinder{failures: analysis, sites: []eventSite{}, added: map[siteKey]bool{}}
			finder.visitFile(file.syntax)
			checked.Files = append(checked.Files, checkedFile{
				Path:    file.path,
				Package: file.syntax.Name.Name,
				Hash:    hashOfFile(file),
				Sites:   finder.sites,
			})
		}
		found = append(found, checked)
	}
	return map[string]any{"packages": found, "whole": len(broken) == 0}
}

type siteKey struct {
	kind  string
	probe int
}

type siteFinder struct {
	*failures
	sites []eventSite
	added map[siteKey]bool
	// around has the nodes around the one that is visited, outermost first, and then that one.
	around []ast.Node
}

func (s *siteFinder) visitFile(tree *ast.File) {
	ast.Inspect(tree, func(node ast.Node) bool {
		if node == nil {
			s.around = s.around[:len(s.around)-1]
			return false
		}
		if declaration, ok := node.(*ast.FuncDecl); ok && (declaration.Body == nil || hasRestrictions(declaration)) {
			return false
		}
		s.around = append(s.around, node)
		if s.body() != nil {
			s.visit(node)
		}
		return true
	})
}

// body gives that of the innermost function, or nil outside one.
func (s *siteFinder) body() *ast.BlockStmt {
	for i := len(s.around) - 1; i > 0; i-- {
		if body, ok := s.around[i].(*ast.BlockStmt); ok {
			switch s.around[i-1].(type) {
			case *ast.FuncDecl, *ast.FuncLit:
				return body
			}
		}
	}
	return nil
}

func (s *siteFinder) parent() ast.Node { return s.around[len(s.around)-2] }

func (s *siteFinder) add(site eventSite) {
	if key := (siteKey{site.Kind, site.Edit.Start}); !s.added[key] {
		s.added[key] = true
		s.sites = append(s.sites, site)
	}
}

// atStatement gives a site whose probe comes before the statement that is being visited.
func (s *siteFinder) atStatement(kind string, node ast.Node) eventSite {
	i := len(s.around) - 1
	for !isListed(s.around[i], s.around[i-1]) {
		i--
	}
	return eventSite{Kind: kind, Line: at(node.Pos()).Line, Edit: wrap(s.around[i], eventProbe, "")}
}

func isListed(node, parent ast.Node) bool {
	switch node.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	_, isStatement := node.(ast.Stmt)
	return isStatement && inList(node, parent)
}

// atEntry gives a site whose probe starts the function that is being visited.
func (s *siteFinder) atEntry(kind string, node ast.Node) eventSite {
	return atBrace(kind, node, s.body())
}

func atBrace(kind string, node ast.Node, block *ast.BlockStmt) eventSite {
	brace := at(block.Lbrace).Offset
	return eventSite{Kind: kind, Line: at(node.Pos()).Line, Edit: edit{brace, brace + 1, "", eventProbe}}
}

func (s *siteFinder) visit(node ast.Node) {
	if s.readsProject(node) {
		s.add(s.atEntry("read", node))
	}
	switch node := node.(type) {
	case *ast.BlockStmt:
		if node == s.body() && s.isTest(s.parent()) {
			s.add(s.atEntry("start", node))
		}
		// A test that enters such a function passes only if something leaves it early.
		if failure := s.alwaysFails(node.List); failure != nil && node == s.body() {
			s.add(s.atEntry("comparison", failure))
		}
	case *ast.DeferStmt:
		if s.recovers(node.Call) && s.firstFailing(s.body(), node.End(), false) != nil {
			s.add(s.atStatement("comparison", node))
		}
	case *ast.ExprStmt:
		if s.isOnlyThereToFail(node.X) {
			s.add(s.atStatement("assertion", node))
		}
	case *ast.AssignStmt:
		s.assignment(node)
	case *ast.IncDecStmt:
		s.write(node.X)
	case *ast.Ident:
		if object := s.used(node); s.written[object] && s.isShared(object) {
			s.add(s.atEntry("read", node))
		}
	case *ast.IfStmt:
		s.branch(node, []ast.Expr{node.Cond}, node.Body, node.Else)
	case *ast.SwitchStmt:
		s.branch(node, conditionsOf(node), node.Body)
	case *ast.TypeSwitchStmt:
		s.branch(node, nil, node.Body)
	case *ast.SelectStmt:
		s.branch(node, nil, node.Body)
	case *ast.RangeStmt:
		s.loop(node, node.Body)
		s.receive(node, node.X)
	case *ast.ForStmt:
		s.forLoop(node)
	case *ast.ValueSpec:
		// In `var _ I = T{}` the compiler checks that a type fits.
		if node.Names[0].Name == "_" && node.Type != nil && s.readsProject(node) {
			s.add(s.atStatement("assertion", node))
		}
	case *ast.GoStmt:
		s.add(s.atStatement("goroutine", node))
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			s.receive(node, node.X)
		}
	case *ast.CallExpr:
		s.call(node)
	case *ast.FuncLit:
		s.callback(node)
	}
	if s.canFailLater(node, s.parent(), map[types.Object]bool{}) {
		s.add(s.atStatement("expectation", node))
	}
}

// isTest says whether a function may be the body of a test or a subtest.
func (s *siteFinder) isTest(node ast.Node) bool {
	if literal, ok := node.(*ast.FuncLit); ok {
		signature := s.info.TypeOf(literal)
		return s.subtests[literal] || signature != nil && takes(signature, isTestingT)
	}
	name := node.(*ast.FuncDecl).Name
	declared := s.declared[s.info.Defs[name]]
	return strings.HasPrefix(name.Name, "Test") || declared != nil && declared.isValue && takes(declared.signature, isTestingT)
}

func conditionsOf(choice *ast.SwitchStmt) []ast.Expr {
	if choice.Tag != nil {
		return []ast.Expr{choice.Tag}
	}
	var conditions []ast.Expr
	for _, clause := range choice.Body.List {
		conditions = append(conditions, clause.(*ast.CaseClause).List...)
	}
	return conditions
}

// branch adds a statement whose other outcome could lead to a failure: in one of its arms, or in
// the code that an arm jumps over.
func (s *siteFinder) branch(statement ast.Stmt, conditions []ast.Expr, arms ...ast.Node) {
	var guarded ast.Node
	for _, arm := range arms {
		if guarded == nil && arm != nil {
			guarded = s.firstFailing(arm, token.NoPos, false)
		}
	}
	if guarded == nil && jumps(statement) {
		guarded = s.firstFailing(s.body(), statement.End(), false)
	}
	if guarded == nil {
		return
	}
	isFixed := len(conditions) > 0
	for _, condition := range conditions {
		name, isName := unparenthesized(condition).(*ast.Ident)
		isLiteral := isName && s.used(name) != nil && s.used(name).Pkg() == nil
		isFixed = isFixed && (isLiteral || s.onlyChoosesChecks(condition, arms))
	}
	if isFixed {
		s.addMissable("condition", statement, guarded)
	} else {
		s.add(s.atStatement("comparison", statement))
	}
}

// onlyChoosesChecks says whether a condition on the row decides which other conditions are tried.
func (s *siteFinder) onlyChoosesChecks(condition ast.Expr, arms []ast.Node) bool {
	for _, arm := range arms {
		if block, ok := arm.(*ast.BlockStmt); ok && s.alwaysFails(block.List) != nil {
			return false
		}
	}
	return s.isAboutRow(condition)
}

// loop adds a check where any element would be a failure, as in a loop over errors.
func (s *siteFinder) loop(statement ast.Stmt, body *ast.BlockStmt) {
	if s.alwaysFails(body.List) != nil {
		s.add(s.atStatement("comparison", statement))
	} else if assertion := s.firstFailing(body, token.NoPos, true); assertion != nil {
		s.addMissable("loop", statement, assertion)
		s.add(atBrace("entered", statement, body))
	}
}

// forLoop takes a loop that only counts for one over elements. Any other condition may be what the
// test waits for.
func (s *siteFinder) forLoop(loop *ast.ForStmt) {
	onlyCounts := loop.Post != nil && loop.Cond != nil
	if onlyCounts {
		ast.Inspect(loop.Cond, func(node ast.Node) bool {
			if call, ok := node.(*ast.CallExpr); ok && s.files[0].isRealCall(call) {
				onlyCounts = false
			}
			return true
		})
	}
	switch {
	case onlyCounts:
		s.loop(loop, loop.Body)
	case s.mayFail(loop.Body):
		s.add(s.atStatement("comparison", loop))
	case loop.Post == nil:
		s.add(s.atStatement("wait", loop))
	}
}

func (s *siteFinder) assignment(statement *ast.AssignStmt) {
	for _, target := range statement.Lhs {
		s.write(target)
	}
	if name, ok := statement.Lhs[0].(*ast.Ident); ok && name.Name == "_" && len(statement.Lhs) == 1 && s.isOnlyThereToFail(statement.Rhs[0]) {
		s.add(s.atStatement("assertion", statement))
	}
}

// write adds a function that leaves a result where other test code may check it.
func (s *siteFinder) write(target ast.Expr) {
	for {
		switch e := unparenthesized(target).(type) {
		case *ast.SelectorExpr:
			target = e.X
		case *ast.IndexExpr:
			target = e.X
		case *ast.StarExpr:
			target = e.X
		case *ast.Ident:
			if s.isShared(s.used(e)) {
				s.add(s.atEntry("write", e))
			}
			return
		default:
			return
		}
	}
}

// isShared says whether a variable of test code outlives the subtest or the function that is being visited.
func (s *siteFinder) isShared(object types.Object) bool {
	variable, ok := object.(*types.Var)
	if !ok || variable.IsField() || !inTestCode(variable) || s.isRangeVariable(variable) {
		return false
	}
	owner := s.around[1]
	for _, node := range s.around {
		if literal, ok := node.(*ast.FuncLit); ok && s.subtests[literal] {
			owner = literal
		}
	}
	return variable.Pos() < owner.Pos() || variable.Pos() >= owner.End()
}

func (s *siteFinder) callback(literal *ast.FuncLit) {
	if assertion := s.firstFailing(literal.Body, token.NoPos, false); assertion != nil && !s.subtests[literal] {
		s.addMissable("callback", literal, assertion)
		s.add(atBrace("entered", literal, literal.Body))
	}
}

// addMissable adds code whose assertions may never run, so that noren can say why they did not.
func (s *siteFinder) addMissable(kind string, node ast.Node, assertion ast.Node) {
	site := s.atStatement(kind, node)
	site.AssertionLine = at(assertion.Pos()).Line
	s.add(site)
}

// receive adds a wait for a channel. One for time.After always ends.
func (s *siteFinder) receive(node ast.Node, source ast.Expr) {
	if call, ok := source.(*ast.CallExpr); ok && pathOf(s.used(nameOf(call.Fun))) == "time" {
		return
	}
	if t := s.info.TypeOf(source); t != nil {
		if _, ok := t.Underlying().(*types.Chan); ok {
			s.add(s.atStatement("wait", node))
		}
	}
}

func (s *siteFinder) call(call *ast.CallExpr) {
	callee := s.used(nameOf(call.Fun))
	switch {
	case s.startsSubtest(call) && !isGinkgo(callee):
		s.add(s.atStatement("subtest", call))
	case s.kindOf(call) == assertionCall && s.outlastsCall(call):
		s.add(s.atStatement("expectation", call))
	case s.kindOf(call) == assertionCall:
		s.add(s.atStatement("assertion", call))
	case callee == nil:
	case callee.Name() == "Go" && takes(callee.Type(), isFunction):
		s.add(s.atStatement("goroutine", call))
	case pathOf(callee) == "sync" && callee.Name() == "Wait":
		s.add(s.atStatement("wait", call))
	case pathOf(callee) == "testing" && strings.HasPrefix(callee.Name(), "Log"):
		s.add(s.atEntry("log", call))
	}
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// outlastsCall says whether a library's call may check what happens after it, or in subtests of
// its own. One that makes a mock does, and `require.NoError` and `Expect(x).To(…)` do not.
func (s *siteFinder) outlastsCall(call *ast.CallExpr) bool {
	signature := s.info.TypeOf(call.Fun)
	if signature == nil || takes(signature, canStartSubtests) {
		return true
	}
	switch parent := s.parent().(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return true
	case *ast.SelectorExpr:
		return false
	case *ast.CallExpr:
		if s.kindOf(parent) == assertionCall {
			return false
		}
	}
	result := s.info.TypeOf(call)
	values, isTuple := result.(*types.Tuple)
	return !(isTuple && values.Len() == 0) && (result == nil || !isPlainBool(result))
}

func canStartSubtests(t types.Type) bool {
	return isTestingT(t) && (hasMethod(t, "Run") || hasMethod(t, "Cleanup"))
}

// canFailLater says whether a node makes something that fails the test if the project uses it: a
// callback or a fake that must not be called, or a testing.T in other code's hands.
func (s *siteFinder) canFailLater(node, parent ast.Node, seen map[types.Object]bool) bool {
	switch node := node.(type) {
	case *ast.FuncLit:
		return s.literals[node].alwaysFails && !s.subtests[node]
	case *ast.CompositeLit:
		return s.isOutsideType(s.info.TypeOf(node)) && s.holdsTestingT(node.Elts)
	case *ast.AssignStmt:
		return s.holdsTestingT(node.Rhs) && node.Tok == token.ASSIGN && !inTestCode(s.used(nameOf(node.Lhs[0])))
	case *ast.Ident:
		if call, ok := parent.(*ast.CallExpr); ok && s.kindOf(call) == assertionCall {
			return false
		}
		return s.namesFailure(node, seen)
	}
	return false
}

func (s *siteFinder) isOutsideType(t types.Type) bool {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := t.(*types.Named)
	return ok && !inTestCode(named.Obj())
}

func (s *siteFinder) holdsTestingT(values []ast.Expr) bool {
	for _, value := range values {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			value = pair.Value
		}
		if isTestingT(s.info.TypeOf(value)) {
			return true
		}
	}
	return false
}

// namesFailure says whether a name, other than that of a call's function, stands for something
// that can fail a test with no probe of its own on the way.
func (s *siteFinder) namesFailure(name *ast.Ident, seen map[types.Object]bool) (found bool) {
	object := s.used(name)
	if object == nil || seen[object] {
		return false
	}
	seen[object] = true
	switch object := object.(type) {
	case *types.Func:
		if s.called[name] {
			return false
		}
		if declared := s.declared[object]; declared != nil {
			return declared.alwaysFails
		}
		return s.isFailure(object) || takes(object.Type(), isTestingT) || s.mayAssert(object)
	case *types.TypeName:
		return s.hasFailingMethod(object)
	}
	for _, value := range s.initializers[object] {
		ast.Inspect(value, func(node ast.Node) bool {
			found = found || s.canFailLater(node, nil, seen)
			return !found
		})
	}
	return found
}

// hasFailingMethod leaves out a method that only panics, as fakes have those for what they lack.
func (s *siteFinder) hasFailingMethod(name *types.TypeName) bool {
	named, ok := name.Type().(*types.Named)
	for i := 0; ok && inTestCode(name) && i < named.NumMethods(); i++ {
		if method := s.declared[named.Method(i)]; method != nil && method.alwaysFails {
			if _, isPanic := s.used(nameOf(s.alwaysFails(method.body.List).Fun)).(*types.Builtin); !isPanic {
				return true
			}
		}
	}
	return false
}
