package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// This file replays expressions, in the order in which Go evaluates them.

// evaluate takes the probe that wraps an expression, if one does.
func (r *replay) evaluate(e ast.Expr) value {
	r.spend()
	t := r.info.TypeOf(e)
	result := withoutNeedlessReach(r.compute(e), t)
	if r.hasSite(resultSite, e) {
		r.take("mark", resultSite, e)
	}
	if r.hasSite(valueSite, e) {
		return r.observed(result, t, r.take("value", valueSite, e))
	}
	return result
}

func withoutNeedlessReach(v value, t types.Type) value {
	if len(v.reach) == 0 || hasReferences(t) {
		return v
	}
	all := v.reach
	v.reach = nil
	for _, m := range all {
		if m.isFolder && isBasic(t, types.IsString) {
			v.reach = append(v.reach, m)
		}
	}
	return v
}

// observed adds a recorded fingerprint. A scalar that the project has no part in is nothing but
// its value, however it was computed.
func (r *replay) observed(v value, t types.Type, fingerprint uint64) value {
	switch {
	case v.isExact || v.isTest:
	case !isScalar(t):
		v.fingerprint = hashOf(fingerprint)
	case !v.fromProject:
		literals := v.literals
		v = r.scalarValue(t, fingerprint)
		v.literals = literals
	default:
		v.scalar = &fingerprint
		// A check has its outcome.
		if !isBasic(t, types.IsBoolean) && !v.varies {
			v.fingerprint = hashOf(fingerprint)
		}
	}
	if isScalar(t) && v.scalar != nil && *v.scalar != fingerprint {
		r.giveUp(unknownCode)
	}
	return v
}

func (r *replay) compute(e ast.Expr) value {
	if known := r.info.Types[e]; known.Value != nil {
		return r.constantValue(e)
	} else if known.IsNil() {
		written := untypedNil
		written.literals = []ast.Expr{e}
		return written
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.evaluate(e.X)
	case *ast.FuncLit:
		return closureOf(e, r.scope, r.frame.instance)
	case *ast.CompositeLit:
		return r.composite(e)
	case *ast.CallExpr:
		return r.call(e)[0]
	case *ast.UnaryExpr:
		return r.unary(e)
	case *ast.BinaryExpr:
		return r.binary(e)
	case *ast.SliceExpr:
		return r.slice(e)
	case *ast.TypeAssertExpr:
		asserted, ok := r.assertType(e)
		r.check(ok, true)
		return asserted
	}
	if function, ok := r.used(nameOf(e)).(*types.Func); ok {
		return r.namedFunction(e, function)
	}
	return r.load(r.locate(e))
}

// evaluateAll also takes the one expression that gives several values.
func (r *replay) evaluateAll(expressions []ast.Expr) (values []value) {
	if len(expressions) == 1 {
		if _, isTuple := r.info.TypeOf(expressions[0]).(*types.Tuple); isTuple {
			return r.evaluateTuple(unparenthesized(expressions[0]))
		}
	}
	for _, e := range expressions {
		values = append(values, r.evaluate(e))
	}
	return values
}

func (r *replay) evaluateTuple(e ast.Expr) (values []value) {
	switch e := e.(type) {
	case *ast.CallExpr:
		values = r.call(e)
	case *ast.TypeAssertExpr:
		asserted, ok := r.assertType(e)
		values = []value{r.derive("asserted", asserted, ok), ok}
	case *ast.IndexExpr:
		entry := r.locate(e)
		found := r.boolValue(entry.missingFrom == nil)
		if entry.memory == nil {
			found = r.derive("has", entry.opaque)
		}
		values = []value{r.load(entry), found}
	default:
		received := r.compute(e)
		values = []value{received, r.derive("received", received)}
	}
	results := r.info.TypeOf(e).(*types.Tuple)
	for i := range values {
		values[i] = withoutNeedlessReach(values[i], results.At(i).Type())
	}
	return values
}

func (r *replay) locate(e ast.Expr) place {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.locate(e.X)
	case *ast.StarExpr:
		return r.dereference(r.evaluate(e.X))
	case *ast.IndexExpr:
		return r.element(e)
	case *ast.SelectorExpr:
		if selection := r.info.Selections[e]; selection == nil {
			return r.locate(e.Sel)
		} else if selection.Kind() == types.FieldVal {
			field, _ := r.fieldAt(r.locate(e.X), selection.Recv(), selection.Index())
			return field
		}
	case *ast.Ident:
		if variable, ok := r.info.ObjectOf(e).(*types.Var); ok {
			return place{memory: r.variable(variable)}
		}
		if r.info.ObjectOf(e) == nil {
			r.giveUp(unknownCode)
		}
	}
	return place{memory: newMemory(r.evaluate(e))}
}

// locateOperand is for an operand that may be a constant or a function of another package.
func (r *replay) locateOperand(e ast.Expr) place {
	if r.info.Types[e].Value != nil {
		return place{memory: newMemory(r.evaluate(e))}
	}
	return r.locate(e)
}

// fieldAt follows a path of fields, through the pointers on the way. It stops at a real test.
func (r *replay) fieldAt(p place, t types.Type, path []int) (place, types.Type) {
	for _, number := range path {
		if p.memory != nil && p.memory.content.isTest {
			break
		}
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			p, t = r.dereference(r.load(p)), pointer.Elem()
		}
		field := t.Underlying().(*types.Struct).Field(number)
		p, t = r.partOf(p, number, "."+field.Name()), field.Type()
	}
	return p, t
}

func (r *replay) element(e *ast.IndexExpr) place {
	t := r.info.TypeOf(e.X)
	whole := r.locateOperand(e.X)
	if !isKind[*types.Array](t) {
		whole = r.dereference(r.load(whole))
	}
	index := r.evaluate(e.Index)
	if table, ok := t.Underlying().(*types.Map); ok {
		return r.mapEntry(whole, index, table.Elem())
	}
	number := -1
	if index.isExact && !index.fromProject {
		number = int(*index.scalar)
	}
	element := r.partOf(whole, number, "[]", index)
	element.mayPanic = true
	return element
}

func (r *replay) mapEntry(table place, key value, element types.Type) place {
	m := table.memory
	if m != nil {
		m.writer.isUsedBy(r.owner)
	}
	isKnown := m != nil && m.isKnown() && key.isExact && !key.fromProject
	for i := 0; isKnown && i < len(m.content.keys); i++ {
		other := m.content.keys[i]
		if other.id == key.id {
			return place{memory: m.content.parts[i]}
		}
		isKnown = other.isExact && !other.fromProject
	}
	if !isKnown {
		return r.partOf(table, -1, "[]", key)
	}
	return place{memory: newMemory(r.zero(element)), missingFrom: m, key: key}
}

func (r *replay) composite(e *ast.CompositeLit) value {
	t := r.info.TypeOf(e)
	// An element of a []*T may leave out its &T.
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return r.addressOf(place{memory: newMemory(r.compositeOf(e, pointer.Elem()))})
	}
	return r.compositeOf(e, t)
}

func (r *replay) compositeOf(e *ast.CompositeLit, t types.Type) value {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return r.structOf(e, t, fields)
	}
	list := value{term: r.typeTerm(t), parts: []*memory{}}
	isMap := isKind[*types.Map](t)
	hasPositions := false
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			list.keys = append(list.keys, r.evaluate(pair.Key))
			hasPositions, element = !isMap, pair.Value
		}
		content := r.evaluateElement(element, r.tables[e])
		elementType := t.Underlying().(interface{ Elem() types.Type }).Elem()
		list.parts = append(list.parts, newMemory(r.assignable(content, elementType)))
	}
	array, isArray := t.Underlying().(*types.Array)
	switch {
	case hasPositions || isArray && array.Len() != int64(len(list.parts)):
		return withMemory(r.describe(list))
	case isArray:
		return list
	}
	return pointerTo(newMemory(list))
}

// evaluateElement gives the calls in a table's row to that row.
func (r *replay) evaluateElement(element ast.Expr, isRow bool) value {
	if !isRow || r.log == nil {
		return r.evaluate(element)
	}
	outer := r.state
	defer func() { r.state = outer }()
	r.owner, r.position = r.owner.newChild(), element.Pos()
	content := r.evaluate(element)
	content.row = r.owner
	return content
}

func (r *replay) structOf(e *ast.CompositeLit, t types.Type, fields *types.Struct) value {
	whole := r.zero(t)
	for number, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			for number = 0; fields.Field(number).Name() != pair.Key.(*ast.Ident).Name; {
				number++
			}
			element = pair.Value
		}
		whole.parts[number] = newMemory(r.assignable(r.evaluate(element), fields.Field(number).Type()))
	}
	return whole
}

func (r *replay) unary(e *ast.UnaryExpr) value {
	switch e.Op {
	case token.AND:
		return r.addressOf(r.locate(e.X))
	case token.ARROW:
		return r.useChannel("<-", r.evaluate(e.X))
	case token.NOT:
		return r.not(r.evaluate(e.X))
	}
	return r.derive(e.Op, r.evaluate(e.X))
}

// useChannel is a call, as the project may be at the channel's other end.
func (r *replay) useChannel(operator string, operands ...value) value {
	return r.changeWorld(operator, r.derive(operator, operands...).term)
}

func (r *replay) binary(e *ast.BinaryExpr) value {
	if isLogical(e) {
		return r.logical(e)
	}
	left := r.evaluate(e.X)
	right := r.evaluate(e.Y)
	switch e.Op {
	case token.EQL:
		return r.equal(left, right, r.info.TypeOf(e.X))
	case token.NEQ:
		return r.not(r.equal(left, right, r.info.TypeOf(e.X)))
	case token.GTR:
		return r.derive(token.LSS, right, left)
	case token.GEQ:
		return r.derive(token.LEQ, right, left)
	}
	return r.derive(e.Op, left, right)
}

func (r *replay) slice(e *ast.SliceExpr) value {
	var operands []value
	if isKind[*types.Array](r.info.TypeOf(e.X)) {
		operands = append(operands, r.addressOf(r.locate(e.X)))
	} else {
		operands = append(operands, r.evaluate(e.X))
	}
	for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		if bound == nil {
			operands = append(operands, untypedNil)
		} else {
			operands = append(operands, r.evaluate(bound))
		}
	}
	return r.load(place{opaque: r.derive("[:]", operands...), mayPanic: true})
}

func (r *replay) assertType(e *ast.TypeAssertExpr) (asserted, ok value) {
	asserted = r.evaluate(e.X)
	t := r.info.TypeOf(e.Type)
	ok = r.derive(".(type)", asserted, value{term: r.typeTerm(t)})
	if asserted.isExact && asserted.scalar == nil {
		asserted = r.derive(".(type)", asserted, ok)
	}
	return asserted, ok
}

// convert keeps the parts of a value whose type only gets another name.
func (r *replay) convert(v value, from, to types.Type) value {
	switch {
	case v.id == untypedNil.id:
		return r.zero(to)
	case types.IsInterface(to):
		r.checkType(from, to)
		return r.assignable(v, to)
	case types.Identical(from, to):
		return v
	}
	converted := r.derive("convert", value{term: r.typeTerm(to)}, v)
	r.noteRead(converted.term, false)
	if hasReferences(to) {
		return withMemory(converted.term)
	}
	return converted
}

// checkType adds what the compiler checks in `var _ I = T{}`.
func (r *replay) checkType(from, to types.Type) {
	if methods, ok := to.Underlying().(*types.Interface); ok && methods.NumMethods() > 0 && r.log != nil {
		fits := combine("implements", r.typeTerm(from), r.typeTerm(to))
		fits.form = fits.id
		r.check(value{term: fits}, true)
	}
}
