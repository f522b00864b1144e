package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// This file has what a replay must know of test code beforehand.

type traceIndex struct {
	*traceSites
	declarations map[types.Object]*ast.FuncDecl
	// initializerOf has the values of constants, and of the package's variables.
	initializerOf map[types.Object]ast.Expr
	// reassigned has the variables that may change after their declaration.
	reassigned map[types.Object]bool
	// rowLoops start a subtest in each round, and tables are the literals that they range over.
	rowLoops  map[*ast.BlockStmt]bool
	tables    map[*ast.CompositeLit]bool
	typeTerms map[types.Type]term
}

func newTraceIndex(sites *traceSites) *traceIndex {
	x := &traceIndex{
		traceSites: sites, declarations: map[types.Object]*ast.FuncDecl{},
		initializerOf: map[types.Object]ast.Expr{}, reassigned: map[types.Object]bool{},
		rowLoops: map[*ast.BlockStmt]bool{}, tables: map[*ast.CompositeLit]bool{}, typeTerms: map[types.Type]term{},
	}
	firstValues := map[types.Object]ast.Expr{}
	var ranged []ast.Expr
	x.inspect(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			x.declarations[x.info.Defs[node.Name]] = node
		case *ast.ValueSpec:
			for i := 0; len(node.Names) == len(node.Values) && i < len(node.Names); i++ {
				firstValues[x.info.Defs[node.Names[i]]] = node.Values[i]
				x.initializerOf[x.info.Defs[node.Names[i]]] = node.Values[i]
			}
		case *ast.AssignStmt:
			for i := 0; node.Tok == token.DEFINE && len(node.Lhs) == len(node.Rhs) && i < len(node.Lhs); i++ {
				firstValues[x.info.Defs[nameOf(node.Lhs[i])]] = node.Rhs[i]
			}
		case *ast.ForStmt:
			x.rowLoops[node.Body] = x.startsSubtestIn(node.Body)
		case *ast.RangeStmt:
			if x.rowLoops[node.Body] = x.startsSubtestIn(node.Body); x.rowLoops[node.Body] {
				ranged = append(ranged, node.X)
			}
		}
	})
	for _, e := range ranged {
		if name, ok := e.(*ast.Ident); ok && x.used(name) != nil {
			e = firstValues[x.used(name)]
		}
		if table, ok := e.(*ast.CompositeLit); ok {
			x.tables[table] = true
		}
	}
	for _, f := range x.files {
		for _, variable := range x.assignedIn(f.syntax) {
			x.reassigned[variable] = true
		}
		// A callback may write through a reference, where the replay does not see it.
		f.walkFile(func(node ast.Node, around []ast.Node) {
			if use := f.variableUse(around); use != nil && use.access != readsVariable {
				if _, isRanged := around[len(around)-2].(*ast.RangeStmt); !isRanged {
					x.reassigned[x.used(node.(*ast.Ident))] = true
				}
			}
		})
	}
	return x
}

func (x *traceIndex) startsSubtestIn(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		found = found || isCall && x.startsSubtest(call)
		return !found && bodyOf(node) == nil
	})
	return found
}

// assignedIn gives the variables whose own memory some code may write, apart from declaring them.
func (x *traceIndex) assignedIn(code ...ast.Node) (assigned []types.Object) {
	isListed := map[types.Object]bool{}
	for _, node := range code {
		ast.Inspect(node, func(node ast.Node) bool {
			targets := assignedBy(node)
			if addressed := x.syntax().addressedBy(node); addressed != nil {
				targets = []ast.Expr{addressed}
			}
			for _, target := range targets {
				root, references := x.syntax().rootOf(target)
				isDeclaration := root != nil && root.Pos() == target.Pos()
				if root != nil && !isDeclaration && !isListed[root] && (references == 0 || isPackageLevel(root)) {
					isListed[root] = true
					assigned = append(assigned, root)
				}
			}
			return true
		})
	}
	return assigned
}

// hasNode looks through some code, and the functions of test code that it names.
func (x *traceIndex) hasNode(code ast.Node, isWanted func(ast.Node) bool, seen map[ast.Node]bool) (found bool) {
	ast.Inspect(code, func(node ast.Node) bool {
		name, _ := node.(*ast.Ident)
		if helper := x.declarations[x.used(name)]; helper != nil && x.used(name) != nil && !seen[helper] {
			seen[helper] = true
			found = found || x.hasNode(helper, isWanted, seen)
		}
		found = found || node != nil && isWanted(node)
		return !found
	})
	return found
}

func (x *traceIndex) maySkip(code ast.Node) bool {
	isSkip := func(node ast.Node) bool {
		name, ok := node.(*ast.Ident)
		return ok && (testingCalls[name.Name] == skippingCall || name.Name == "Goexit")
	}
	return x.hasNode(code, isSkip, map[ast.Node]bool{})
}

// hasEffects says whether some code may change more than the variables that it assigns to.
func (x *traceIndex) hasEffects(code ast.Node) bool {
	return x.hasNode(code, x.isEffect, map[ast.Node]bool{})
}

func (x *traceIndex) isEffect(node ast.Node) bool {
	for _, target := range assignedBy(node) {
		if root, references := x.syntax().rootOf(target); references > 0 || isPackageLevel(root) {
			return true
		}
	}
	switch node := node.(type) {
	case *ast.SendStmt, *ast.GoStmt:
		return true
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.CallExpr:
		switch callee := x.used(nameOf(node.Fun)).(type) {
		case *types.Builtin:
			return writingBuiltins[callee.Name()] && callee.Name() != "append"
		case *types.Func:
			isMessage := pathOf(callee) == "testing" && testingCalls[callee.Name()] != otherTestingCall
			isHarmless := isMessage || isTestifyAssertion(callee) || behaviourOf(callee) == onlyReads
			return x.declarations[callee] == nil && !isHarmless
		}
		return !x.info.Types[node.Fun].IsType()
	}
	return false
}
