// Compiled into package testing: lets a framework's own cases pass for subtests. They get Go's names, obey
// -run and -skip, print Go's lines, and have a scope each. frameworks/link.go has the other side.

package testing

import (
	"strings"
	"time"
	_ "unsafe"
)

// norenCase is a case, a container of cases, or the test that hosts them all.
type norenCase struct {
	host    *T
	names   *matcher
	parent  *norenCase
	name    string
	wanted  bool
	partial bool
	ordered bool
	test    norenTest
	outer   uint32 // The scope to go back to.
	awaited int    // How many ends are still to come, its own or those below it.
	running int
	started bool
	outcome uint32
	began   time.Time
	took    time.Duration
}

// norenHost gives nil unless t is a test of Go's own.
//
//go:linkname norenHost
func norenHost(t any, framework string, compile func(pattern string) (func(string) bool, error)) any {
	host, ok := t.(*T)
	if !ok {
		return nil
	}
	// noren's own patterns have an alternative for each case.
	compiled := map[string]func(string) bool{}
	fits := func(pattern, text string) (_ bool, err error) {
		if compiled[pattern] == nil {
			if compiled[pattern], err = compile(pattern); err != nil {
				return false, err
			}
		}
		return compiled[pattern](text), nil
	}
	norenAddNote(norenHosts, host.noren.scope, 0, 0, framework)
	names := newMatcher(fits, *match, "-test.run", *skip)
	return &norenCase{host: host, names: names, name: host.name, wanted: true, test: host.noren}
}

// Declare numbers repeats, so it must hear of all cases, in the order in which they are written.
func (c *norenCase) Declare(text string) any {
	name, ok, partial := c.names.fullName(&common{name: c.name, level: 1}, text)
	return &norenCase{host: c.host, names: c.names, parent: c, name: name, wanted: ok && c.wanted, partial: partial}
}

func (c *norenCase) IsWanted() bool { return c.wanted }

// IsOnTheWay says whether -run names something below it.
func (c *norenCase) IsOnTheWay() bool { return c.wanted && c.partial }

func (c *norenCase) SetOrdered() { c.ordered = true }

// Await keeps its containers open until it has ended, as a framework may shuffle the cases.
func (c *norenCase) Await() {
	for ; c.parent != nil; c = c.parent {
		c.awaited++
	}
}

func (c *norenCase) Begin() {
	c.resume()
	c.say("=== NAME  %s\n", c.name)
	c.outer = norenEnter(c.test.scope)
}

func (c *norenCase) resume() {
	if c.parent == nil {
		return
	}
	c.parent.resume()
	if !c.started {
		c.started = true
		c.test.open(c.name, &c.parent.test)
		if c.ordered {
			norenAddNote(norenOrdered, c.test.scope, 0, 0, "")
		}
		c.say("=== RUN   %s\n", c.name)
	}
	if c.running++; c.running == 1 {
		c.began = time.Now()
		c.test.serial = true
		norenSetSerial(c.test.scope, true)
	}
}

// Print adds to the output of the case that is running.
func (c *norenCase) Print(text string) {
	if chatty := c.host.chatty; chatty != nil {
		chatty.Printf(c.name, "%s", strings.ReplaceAll(text, "\x16", ""))
	}
}

// End takes PASS, FAIL or SKIP. A container fails with any of its cases.
func (c *norenCase) End(word string) {
	norenEnter(c.outer)
	if word == "SKIP" {
		c.outcome = norenSkipped
	}
	for ; c.parent != nil; c = c.parent {
		if word == "FAIL" {
			c.outcome = norenFailed
			norenSetFailed(c.test.scope)
		}
		if c.running--; c.running == 0 {
			c.took += time.Since(c.began)
			c.test.leaveSerial()
		}
		if c.awaited--; c.awaited == 0 {
			c.report()
		}
	}
	c.say("=== NAME  %s\n", c.name)
}

func (c *norenCase) report() {
	if c.outcome == 0 {
		c.outcome = norenPassed
	}
	c.test.end(c.outcome, c.took)
	words := [...]string{norenPassed: "PASS", norenFailed: "FAIL", norenSkipped: "SKIP"}
	c.say("--- %s: %s (%s)\n", words[c.outcome], c.name, fmtDuration(c.took))
}

func (c *norenCase) say(format string, values ...any) {
	if chatty := c.host.chatty; chatty != nil {
		chatty.Updatef(c.name, format, values...)
	}
}
