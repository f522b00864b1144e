// Compiled into each framework that has a hook. ../testing_cases.go has the other side.

package patched

import (
	"regexp"
	_ "unsafe"
)

type norenCase interface {
	Declare(text string) interface{}
	IsWanted() bool
	IsOnTheWay() bool
	SetOrdered()
	Await()
	Begin()
	Print(text string)
	End(word string)
}

// norenRoot is the test that runs the framework, or nil.
var norenRoot norenCase

//go:linkname norenHost testing.norenHost
func norenHost(t interface{}, framework string, compile func(pattern string) (func(string) bool, error)) interface{}

// NorenHost is exported for a framework that starts in another of its packages.
func NorenHost(t interface{}, framework string) (leave func()) {
	norenRoot, _ = norenHost(t, framework, func(pattern string) (func(string) bool, error) {
		expression, err := regexp.Compile(pattern)
		return expression.MatchString, err
	}).(norenCase)
	return func() { norenRoot = nil }
}
