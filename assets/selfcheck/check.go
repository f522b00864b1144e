// Package check has a known answer, against which the recorder is tried once per toolchain.
// Each function is one block, and they are numbered from the top.
package check

func inInit() int     { return 0 }
func inParent() int   { return 1 }
func inSubtest() int  { return 2 }
func inChild() int    { return 3 }
func inShared() int   { return 4 }
func inParallel() int { return 5 }
func inlined() *int   { return new(int) }
func never() int      { return 7 }
