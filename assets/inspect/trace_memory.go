package main

import (
	"go/ast"
	"go/types"
)

// This file has the memory of a replay. Its content is known until other code may have written it.
// From then on it is known by the calls that may have.

// memory is a variable, a field, an element, or what an opaque value refers to.
type memory struct {
	content value
	id      uint64
	namedBy *owner
	// isAddressed says whether a pointer to it was made, and isShared whether an opaque value may hold one.
	isAddressed, isShared bool
	isPackageVariable     bool
	// isSetByCallbacks is for a package variable of test code, whose writes there are not replayed.
	isSetByCallbacks bool
	// isFolder is for a temporary folder, which its path refers to.
	isFolder bool
	// exposedBy has the tests that gave it to the project, which a bug could make write it.
	exposedBy []*owner
	// writer is the test that last assigned to it.
	writer *owner
	region *region
}

// region is memory that one call may have written, and linked together. Its id stands for all writes so far.
type region struct {
	term
	writer     *owner
	mergedInto *region
}

// place is what an expression stands for: known memory, or else an opaque part of some.
type place struct {
	memory *memory
	opaque value
	// holder is the memory that an opaque part lies in, if no reference leads there.
	holder *memory
	// mayPanic says whether reading it can crash.
	mayPanic bool
	// missingFrom is the known map that lacks this key.
	missingFrom *memory
	key         value
}

func (m *memory) currentRegion() *region {
	for m.region != nil && m.region.mergedInto != nil {
		m.region = m.region.mergedInto
	}
	return m.region
}

func (m *memory) isKnown() bool { return m.region == nil && len(m.exposedBy) == 0 }

func pointerTo(m *memory) value { return value{term: term{id: hashOf("&")}, target: m} }

// withMemory makes an opaque value that refers to new memory.
func withMemory(t term) value {
	own := &memory{content: value{term: term{id: t.id}}}
	t.reach = append([]*memory{own}, t.reach...)
	return value{term: t}
}

// overwrite notes that some memory may have been written, as a term describes.
func (r *replay) overwrite(reach []*memory, write term) {
	merged := &region{writer: r.owner}
	merged.id, merged.form = write.id, write.form
	merged.fromProject, merged.varies = write.fromProject, write.varies
	for i, m := range reach {
		if earlier := m.currentRegion(); earlier == nil {
			m.id, m.region = hashOf(write.id, i), merged
		} else if earlier != merged {
			earlier.mergedInto = merged
		}
	}
}

func (r *replay) expose(reach []*memory) {
	for _, m := range reach {
		if last := len(m.exposedBy) - 1; last < 0 || m.exposedBy[last] != r.owner {
			m.exposedBy = append(m.exposedBy, r.owner)
		}
	}
}

// noteRead adds a step where test code reads what the project may have written, as it matters
// after which call it does.
func (r *replay) noteRead(read term, mayPanic bool) {
	isExposed := false
	for _, m := range read.reach {
		last := len(m.exposedBy) - 1
		isExposed = isExposed || last >= 0
		if last >= 0 && m.exposedBy[last] != r.owner {
			for _, other := range m.exposedBy {
				other.isUsedBy(r.owner)
			}
		}
	}
	if isExposed || mayPanic && read.fromProject {
		r.addStep(readStep, "", read)
	}
}

// write is one by test code or a library, with no call into the project.
func (r *replay) write(name string, write term, reach []*memory) {
	isSeen := false
	for _, m := range reach {
		isSeen = isSeen || m.isPackageVariable || len(m.exposedBy) > 0
		if m.isPackageVariable {
			r.owner.world = hashOf(r.owner.world, write.id)
		}
	}
	if isSeen {
		r.addStep(callStep, name, write)
	}
	r.overwrite(reach, write)
}

func (r *replay) load(p place) value {
	if p.memory == nil {
		r.noteRead(p.opaque.term, p.mayPanic)
		return p.opaque
	}
	if !p.memory.isKnown() {
		return r.load(place{opaque: r.contentOf(p.memory)})
	}
	p.memory.writer.isUsedBy(r.owner)
	loaded := p.memory.content
	if loaded.parts != nil {
		loaded.parts = make([]*memory, len(loaded.parts))
		for i, part := range p.memory.content.parts {
			loaded.parts[i] = &memory{content: r.load(place{memory: part})}
		}
	}
	return loaded
}

// contentOf is for memory whose content is not known.
func (r *replay) contentOf(m *memory) value {
	content := r.derive("*", pointerTo(m))
	if m.isSetByCallbacks {
		content.id = hashOf(content.id, r.owner.world)
	}
	return content
}

func newMemory(content value) *memory {
	// The fingerprint of anything else gets old.
	if content.scalar == nil {
		content.fingerprint = 0
	}
	return &memory{content: content}
}

func (r *replay) store(p place, stored value) {
	switch table := p.missingFrom; {
	case table != nil && !table.isShared:
		table.content.keys = append(table.content.keys, p.key)
		table.content.parts = append(table.content.parts, newMemory(stored))
		table.writer = r.owner
	case table != nil:
		write := r.derive("=", pointerTo(table), p.key, stored).term
		r.write("", write, write.reach)
	case p.memory != nil && !p.memory.isShared:
		r.replace(p.memory, stored)
	case p.memory != nil:
		write := r.derive("=", pointerTo(p.memory), stored).term
		r.write("", write, write.reach)
	case p.holder != nil && !p.holder.isShared:
		r.replace(p.holder, r.derive("with", p.opaque, stored))
	default:
		write := r.derive("=", r.addressOf(p), stored).term
		r.write("", write, write.reach)
	}
}

// replace keeps the memory of a struct's fields, as there may be pointers to those.
func (r *replay) replace(m *memory, stored value) {
	old := m.content.parts
	m.content, m.writer = newMemory(stored).content, r.owner
	if old != nil && len(old) == len(stored.parts) {
		m.content.parts = old
		for i, part := range old {
			r.store(place{memory: part}, stored.parts[i].content)
		}
	} else if hasAddressedPart(old) {
		r.giveUp(unknownCode)
	}
}

func hasAddressedPart(parts []*memory) bool {
	for _, part := range parts {
		if part.isAddressed || hasAddressedPart(part.content.parts) {
			return true
		}
	}
	return false
}

func (r *replay) addressOf(p place) value {
	switch {
	case p.memory != nil:
		p.memory.isAddressed = true
		return pointerTo(p.memory)
	case p.holder != nil:
		return r.derive("&", p.opaque, pointerTo(p.holder))
	}
	return r.derive("&", p.opaque)
}

func (r *replay) dereference(pointer value) place {
	if pointer.target != nil {
		return place{memory: pointer.target}
	}
	return place{opaque: r.derive("*", pointer), mayPanic: true}
}

// partOf gives a field or an element. A number below 0 is not known.
func (r *replay) partOf(whole place, number int, selector any, operands ...value) place {
	part := whole
	if m := whole.memory; m != nil {
		if m.region == nil && number >= 0 && number < len(m.content.parts) {
			return place{memory: m.content.parts[number]}
		}
		part = place{holder: m}
		if m.isKnown() && m.content.parts == nil {
			part.opaque = r.load(whole)
		} else {
			part.opaque = r.contentOf(m)
		}
	}
	part.opaque = r.derive(selector, append([]value{part.opaque}, operands...)...)
	return part
}

// scope has the variables of one block.
type scope struct {
	outer     *scope
	variables map[types.Object]*memory
}

func (s *scope) find(variable types.Object) *memory {
	for ; s != nil; s = s.outer {
		if m := s.variables[variable]; m != nil {
			return m
		}
	}
	return nil
}

func (r *replay) enterScope() (leave func()) {
	outer := r.scope
	r.scope = &scope{outer: outer, variables: map[types.Object]*memory{}}
	return func() { r.scope = outer }
}

func (r *replay) declare(variable types.Object, content value) {
	if variable != nil {
		r.scope.variables[variable] = newMemory(r.assignable(content, variable.Type()))
	}
}

// packageVariable gives a test its own memory for a variable. What earlier tests left in it shows
// in the fingerprints.
func (r *replay) packageVariable(name string, initialize func(*memory)) *memory {
	for o := r.owner; o != nil; o = o.parent {
		if m := o.variables[name]; m != nil {
			return m
		}
	}
	m := &memory{isPackageVariable: true, isShared: true}
	m.content = withMemory(term{id: hashOf(name), form: hashOf(name), fromProject: true})
	r.owner.test().variables[name] = m
	initialize(m)
	return m
}

func (r *replay) variableOfProject(name string) *memory {
	return r.packageVariable(name, func(m *memory) { m.exposedBy = []*owner{r.owner.test()} })
}

func (r *replay) variable(variable *types.Var) *memory {
	name := variableName(variable)
	switch isFixed := !r.reassigned[variable]; {
	case !isPackageLevel(variable):
		if m := r.scope.find(variable); m != nil {
			return m
		}
		r.giveUp(unknownCode)
	case inTestCode(variable) && isFixed && r.initializerOf[variable] != nil:
		return r.packageVariable(name, func(m *memory) { m.content = r.initialValue(variable) })
	case inTestCode(variable):
		m := r.variableOfProject(name)
		m.isSetByCallbacks = true
		return m
	case isError(variable.Type()) || !r.isProjects(variable) && !hasReferences(variable.Type()):
		return r.packageVariable(name, func(m *memory) {
			m.content = value{term: term{id: hashOf(name), fromProject: r.isProjects(variable)}}
		})
	}
	return r.variableOfProject(name)
}

// initialValue has no log to go by, so it knows a call only by its code.
func (r *replay) initialValue(variable *types.Var) value {
	initializer := r.initializerOf[variable]
	outer := r.state
	defer func() { r.state = outer }()
	r.log, r.scope = nil, nil
	initial := r.assignable(r.evaluate(initializer), variable.Type())
	if _, isCall := initializer.(*ast.CallExpr); isCall {
		initial.id = hashOf(initial.id, variableName(variable))
	}
	return initial
}
