// Command callgraph lists the project's functions and what each may call.
//
//	callgraph calls [go list flags] -- PACKAGES...
//
// It prints one JSON value. The files in pins/ give it a golang.org/x/tools for each version of Go.
package main

import (
	"encoding/json"
	"go/token"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/callgraph/rta"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
)

func main() {
	log.SetFlags(0)
	divider := slices.Index(os.Args, "--")
	if divider < 2 {
		log.Fatal("usage: callgraph calls FLAGS... -- PACKAGES...")
	}
	loaded := load(os.Args[2:divider], os.Args[divider+1:])
	program, built := ssautil.AllPackages(loaded, ssa.InstantiateGenerics)
	program.Build()

	answer := newAnswer(program.Fset, loaded)
	// RTA leaves out the code that no test or command gets to, and VTA the types that do not flow to a call.
	if rough := rta.Analyze(roots(built), true); rough != nil {
		reachable := map[*ssa.Function]bool{}
		for function := range rough.Reachable {
			reachable[function] = true
		}
		for function := range rough.CallGraph.Nodes {
			reachable[function] = true
		}
		answer.addCalls(vta.CallGraph(reachable, rough.CallGraph))
	}
	if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
		log.Fatal(err)
	}
}

func load(flags, patterns []string) []*packages.Package {
	config := &packages.Config{
		Mode:       packages.LoadAllSyntax | packages.NeedModule,
		BuildFlags: flags,
		Tests:      true,
		Fset:       token.NewFileSet(),
	}
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		log.Fatal(err)
	}
	packages.Visit(loaded, nil, func(pkg *packages.Package) {
		if len(pkg.Errors) > 0 {
			log.Fatal(pkg.Errors[0])
		}
	})
	// The main package that Go writes for tests only lists them.
	return slices.DeleteFunc(loaded, func(pkg *packages.Package) bool {
		return pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test")
	})
}

func roots(built []*ssa.Package) (functions []*ssa.Function) {
	for _, pkg := range built {
		for name, member := range pkg.Members {
			function, ok := member.(*ssa.Function)
			if !ok || function.TypeParams().Len() > 0 {
				continue
			}
			isInTestFile := strings.HasSuffix(pkg.Prog.Fset.Position(function.Pos()).Filename, "_test.go")
			if name == "init" || name == "main" || (isInTestFile && isTest(name)) {
				functions = append(functions, function)
			}
		}
	}
	return functions
}

func isTest(name string) bool {
	return slices.ContainsFunc([]string{"Test", "Example", "Fuzz"}, func(start string) bool {
		return strings.HasPrefix(name, start)
	})
}
