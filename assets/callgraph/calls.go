package main

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"
)

// Through these, every function would reach every handler, finalizer or test.
var barriers = []string{"runtime", "testing", "net/http", "google.golang.org/grpc"}

// crossing finds the ways from the project through libraries and back.
type crossing struct {
	*answer
	own       map[*callgraph.Node]int
	leadsBack map[*callgraph.Node]bool
	entries   map[*callgraph.Node]int
}

func (a *answer) addCalls(graph *callgraph.Graph) {
	c := crossing{a, map[*callgraph.Node]int{}, map[*callgraph.Node]bool{}, map[*callgraph.Node]int{}}
	for function, node := range graph.Nodes {
		if number, ok := a.numberOf(function); ok {
			c.own[node] = number
		}
	}
	for node := range c.own {
		c.markCallers(node)
	}
	for node, number := range c.own {
		caller := a.Functions[number]
		for _, edge := range node.Out {
			for _, callee := range c.callees(edge, graph) {
				caller.Calls = append(caller.Calls, call{callee, a.at(edge.Pos())})
			}
		}
	}
	a.tidy()
}

func (a *answer) numberOf(function *ssa.Function) (int, bool) {
	if function == nil {
		return 0, false
	}
	start := token.NoPos
	switch syntax := function.Syntax().(type) {
	case *ast.FuncDecl:
		if syntax.Body != nil {
			start = syntax.Body.Pos()
		}
	case *ast.FuncLit:
		start = syntax.Body.Pos()
	case *ast.RangeStmt:
		// SSA makes a function of the body of a loop over an iterator.
		return a.numberOf(function.Parent())
	}
	number, ok := a.byBody[a.positions.Position(start)]
	return number, ok
}

func (c crossing) markCallers(node *callgraph.Node) {
	for _, edge := range node.In {
		caller := edge.Caller
		if _, isOwn := c.own[caller]; !isOwn && !c.leadsBack[caller] && !isBarrier(caller.Func) {
			c.leadsBack[caller] = true
			c.markCallers(caller)
		}
	}
}

func (c crossing) callees(edge *callgraph.Edge, graph *callgraph.Graph) (numbers []int) {
	targets := []*callgraph.Node{edge.Callee}
	// t.Run and its like call just the function that they are given.
	if packageOf(edge.Callee.Func) == "testing" && edge.Site != nil {
		for _, argument := range edge.Site.Common().Args {
			targets = append(targets, graph.Nodes[functionIn(argument)])
		}
	}
	for _, target := range targets {
		if number, ok := c.own[target]; ok {
			numbers = append(numbers, number)
		} else if c.leadsBack[target] {
			numbers = append(numbers, c.entry(target))
		}
	}
	return numbers
}

func functionIn(value ssa.Value) *ssa.Function {
	switch value := value.(type) {
	case *ssa.MakeInterface:
		return functionIn(value.X)
	case *ssa.MakeClosure:
		return functionIn(value.Fn)
	case *ssa.Function:
		return value
	}
	return nil
}

// entry lists a library's function, with all of the project that it leads to.
func (c crossing) entry(start *callgraph.Node) int {
	if number, ok := c.entries[start]; ok {
		return number
	}
	library := &function{}
	// What the compiler wraps a method in has no name worth showing.
	if start.Func.Syntax() != nil {
		library.Name = start.Func.String()
	}
	seen := map[*callgraph.Node]bool{start: true}
	for waiting := []*callgraph.Node{start}; len(waiting) > 0; waiting = waiting[1:] {
		for _, edge := range waiting[0].Out {
			if seen[edge.Callee] {
				continue
			}
			seen[edge.Callee] = true
			if number, ok := c.own[edge.Callee]; ok {
				library.Calls = append(library.Calls, call{To: number})
			} else if c.leadsBack[edge.Callee] {
				waiting = append(waiting, edge.Callee)
			}
		}
	}
	c.entries[start] = len(c.Functions)
	c.Functions = append(c.Functions, library)
	return c.entries[start]
}

func isBarrier(function *ssa.Function) bool {
	path := packageOf(function)
	return slices.ContainsFunc(barriers, func(barrier string) bool {
		return path == barrier || strings.HasPrefix(path, barrier+"/")
	})
}

func packageOf(function *ssa.Function) string {
	if function == nil || function.Pkg == nil {
		return ""
	}
	return function.Pkg.Pkg.Path()
}
