package main

import (
	"fmt"
	"go/ast"
	"hash/fnv"
)

// This file has the values of a replay. Each says where it came from, so that two are equal only
// if no change to the project can tell them apart.

// mostLiterals bounds the literals that are kept to show how two values differ.
const mostLiterals = 24

func hashOf(parts ...any) (hash uint64) {
	for _, part := range parts {
		var word uint64
		switch part := part.(type) {
		case uint64:
			word = part
		case int:
			word = uint64(part)
		case string:
			word = hashOfText(part)
		default:
			word = hashOfText(fmt.Sprint(part))
		}
		hash = (hash ^ 0x9e3779b97f4a7c15) * 0xff51afd7ed558ccd
		hash = (hash ^ hash>>32 ^ word) * 0xc4ceb9fe1a85ec53
		hash ^= hash >> 29
	}
	return hash
}

func hashOfText(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// term describes a value at the time of one use.
type term struct {
	id uint64
	// form is the id without the values: which results, fields and operators it comes from.
	form uint64
	// fromProject says whether a change to the project, or another machine, could change the value.
	fromProject bool
	// varies says whether it comes from the clock or a temporary folder, so that its fingerprint
	// is another in each run.
	varies bool
	// reach has the memory that the value may refer to.
	reach    []*memory
	literals []ast.Expr
}

// value is opaque, unless it has parts, a target or a function.
type value struct {
	term
	// isExact says whether the id tells all, as for a constant.
	isExact bool
	isNil   bool
	// isTest is for the testing.T of a real test.
	isTest bool
	// scalar is the fingerprint of a number, a string or a bool.
	scalar *uint64
	// fingerprint is that of the value where it was last seen, or 0.
	fingerprint uint64

	// parts has the fields or elements of a struct, an array or a map. It is nil if they are not known.
	parts []*memory
	keys  []value
	// target is what a pointer, a slice or a map refers to.
	target   *memory
	function *functionValue
	logic    *logic
	// row owns the calls that made the value, if it is a row of a table.
	row *owner
}

// include adds all but the id of another term.
func (t *term) include(other term) {
	if other.form != 0 {
		t.form = hashOf(t.form, other.form)
	}
	t.fromProject = t.fromProject || other.fromProject
	t.varies = t.varies || other.varies
	t.reach = append(t.reach[:len(t.reach):len(t.reach)], other.reach...)
	if len(t.literals) < mostLiterals {
		t.literals = append(t.literals[:len(t.literals):len(t.literals)], other.literals...)
	}
}

func combine(operator any, operands ...term) term {
	result := term{id: hashOf(operator)}
	for _, operand := range operands {
		result.id = hashOf(result.id, operand.id)
		result.include(operand)
	}
	if result.form != 0 {
		result.form = hashOf(operator, result.form)
	}
	return result
}

// derive gives the opaque result of an operator.
func (r *replay) derive(operator any, operands ...value) value {
	return value{term: combine(operator, r.describeAll(operands)...)}
}

func (r *replay) describeAll(values []value) (terms []term) {
	for _, v := range values {
		terms = append(terms, r.describe(v))
	}
	return terms
}

// describe takes in the present state of all that a value refers to.
func (r *replay) describe(v value) term {
	d := newDescription(r)
	d.add(v)
	return d.finish()
}

type description struct {
	*replay
	term
	fingerprints uint64
	visited      map[*memory]bool
	// locals numbers the variables of code that is described.
	locals map[any]int
	// branch is the statement at which that code goes on.
	branch ast.Node
}

func newDescription(r *replay) *description {
	return &description{replay: r, visited: map[*memory]bool{}, locals: map[any]int{}}
}

func (d *description) finish() term {
	if !d.varies && d.fingerprints != 0 {
		d.mix(d.fingerprints)
	}
	return d.term
}

func (d *description) mix(part any) { d.id = hashOf(d.id, part) }

func (d *description) add(v value) { d.addValue(v, false) }

// addValue takes the parts for memory of their own if the value lies behind a reference.
func (d *description) addValue(v value, isInMemory bool) {
	d.spend()
	d.mix(v.id)
	own := v.term
	own.reach = nil
	d.include(own)
	if v.fingerprint != 0 {
		d.fingerprints = hashOf(d.fingerprints, v.fingerprint)
	}
	for _, key := range v.keys {
		d.add(key)
	}
	for _, part := range v.parts {
		d.addPart(part, isInMemory)
	}
	if v.target != nil {
		d.addMemory(v.target)
	}
	if v.function != nil {
		d.addFunction(v.function)
	}
	for _, reached := range v.reach {
		if !d.visited[reached] {
			d.addMemory(reached)
		}
	}
}

func (d *description) addPart(part *memory, isInMemory bool) {
	if part.isAddressed || part.region != nil {
		d.addMemory(part)
		return
	}
	if isInMemory {
		d.visit(part)
	}
	d.addValue(part.content, isInMemory)
}

func (d *description) visit(m *memory) {
	d.visited[m] = true
	d.reach = append(d.reach, m)
	d.fromProject = d.fromProject || len(m.exposedBy) > 0
	m.isShared = true
	m.writer.isUsedBy(d.owner)
}

// addMemory tells two pieces of memory with the same content apart, by the order of their first use.
func (d *description) addMemory(m *memory) {
	if d.visited[m] {
		d.mix(m.id)
		return
	}
	d.visit(m)
	if region := m.currentRegion(); region != nil {
		d.mix(hashOf(m.id, region.id))
		d.include(region.term)
		region.writer.isUsedBy(d.owner)
		return
	}
	isNamed := m.namedBy.isAtOrAbove(d.owner)
	if !isNamed {
		m.id = 0
	}
	outer := d.id
	d.id = 0
	d.addValue(m.content, true)
	if !isNamed {
		m.id, m.namedBy = d.owner.numbered(d.id), d.owner
	}
	d.id = hashOf(outer, m.id, d.id)
}

func (d *description) addFunction(f *functionValue) {
	if f.receiver != nil {
		d.add(*f.receiver)
	}
	if f.literal != nil && d.locals[f] == 0 {
		d.locals[f] = len(d.locals) + 1
		d.addCode(f.literal, f.scope, byReference)
	}
}
