// Compiled into Ginkgo's package internal: makes a subtest of each container and spec.

package patched

import (
	"fmt"
	"strings"

	"github.com/onsi/ginkgo/v2/types"
)

var (
	norenSpecs   map[uint]norenCase // Those that will be reported, by their node.
	norenRunning norenCase
)

// norenPlan skips the specs that -run and -skip leave out. An Ordered container runs whole or not at all.
func norenPlan(specs Specs) {
	norenSpecs = map[uint]norenCase{}
	if norenRoot == nil {
		return
	}
	cases := map[uint]norenCase{}
	wanted := map[uint]bool{}
	var onTheWay []norenCase
	hasFilter := false
	for _, spec := range specs {
		hasFilter = hasFilter || (spec.Skip && !spec.Nodes.HasNodeMarkedPending())
		own := norenRoot
		for _, node := range spec.Nodes.WithType(types.NodeTypeContainer | types.NodeTypeIt) {
			if cases[node.ID] == nil {
				cases[node.ID] = own.Declare(node.Text).(norenCase)
				if node.NodeType == types.NodeTypeContainer && cases[node.ID].IsOnTheWay() {
					onTheWay = append(onTheWay, cases[node.ID])
				}
			}
			own = cases[node.ID]
		}
		if ordered := spec.Nodes.FirstNodeMarkedOrdered(); !ordered.IsZero() {
			cases[ordered.ID].SetOrdered()
		}
		if own.IsWanted() {
			wanted[norenUnit(spec)] = true
		}
	}
	for i, spec := range specs {
		// A spec that Ginkgo's own filters leave out keeps its earlier recording.
		isFiltered := spec.Skip && (hasFilter || !spec.Nodes.HasNodeMarkedPending())
		if isFiltered || !wanted[norenUnit(spec)] {
			specs[i].Skip = true
			continue
		}
		norenSpecs[spec.SubjectID()] = cases[spec.SubjectID()]
		cases[spec.SubjectID()].Await()
	}
	// Go starts the parents that a pattern names, even if none of their subtests fits.
	for _, container := range onTheWay {
		container.Await()
	}
	for _, container := range onTheWay {
		container.Begin()
		container.End("PASS")
	}
}

// norenUnit gives the node that runs or is left out as one.
func norenUnit(spec Spec) uint {
	if ordered := spec.Nodes.FirstNodeMarkedOrdered(); !ordered.IsZero() {
		return ordered.ID
	}
	return spec.SubjectID()
}

func norenBegin(spec Spec) {
	if norenRunning = norenSpecs[spec.SubjectID()]; norenRunning != nil {
		norenRunning.Begin()
	}
}

// norenEnd also hears of nodes such as BeforeSuite, whose failure is the suite's.
func norenEnd(report types.SpecReport) {
	own := norenRunning
	norenRunning = nil
	failed := report.State.Is(types.SpecStateFailureStates)
	switch {
	case own == nil && failed && norenRoot != nil:
		norenRoot.Print(norenDescribe(report))
	case own == nil:
	case failed:
		own.Print(norenDescribe(report))
		own.End("FAIL")
	case report.State == types.SpecStatePassed:
		own.End("PASS")
	default:
		own.End("SKIP")
	}
}

// src/gotool/frameworks/ginkgo.rs reads this. Ginkgo's own report differs from version to version.
func norenDescribe(report types.SpecReport) string {
	failure := report.Failure
	message, stack := failure.Message, ""
	if failure.ForwardedPanic != "" {
		message, stack = "panic: "+failure.ForwardedPanic, failure.Location.FullStackTrace+"\n"
	}
	return fmt.Sprintf("\n    Ginkgo: %s\n    %s\n%s    %s\n%s",
		strings.ReplaceAll(strings.TrimSpace(message), "\n", "\n        "),
		failure.Location, stack, report.LeafNodeLocation, report.CapturedGinkgoWriterOutput)
}
