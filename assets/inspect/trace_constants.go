package main

import (
	"go/ast"
	"go/constant"
	"go/types"
	"math"
)

// This file gives constants, zero values and types their ids.

// typeID also tells apart the types of one name in two functions.
func (r *replay) typeID(t types.Type) uint64 {
	if t == nil || t == types.Typ[types.Invalid] {
		r.giveUp(unknownCode)
	}
	t = types.Default(t)
	if basic, ok := t.(*types.Basic); ok {
		return hashOf(basic.Kind())
	}
	id := hashOf(t)
	visitTypes(t, map[types.Type]bool{}, func(inner types.Type) {
		if _, isParameter := inner.(*types.TypeParam); isParameter {
			id = hashOf(id, r.frame.instance)
		} else {
			id = hashOf(id, inner.Underlying())
		}
	})
	return id
}

// visitTypes visits the types within one that test code declares.
func visitTypes(t types.Type, seen map[types.Type]bool, visit func(types.Type)) {
	if declared, ok := t.(interface{ Obj() *types.TypeName }); ok {
		if seen[t] || !inTestCode(declared.Obj()) {
			return
		}
		seen[t] = true
		visit(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Map:
		visitTypes(t.Key(), seen, visit)
		visitTypes(t.Elem(), seen, visit)
	case interface{ Elem() types.Type }:
		visitTypes(t.Elem(), seen, visit)
	case *types.Struct:
		for i := 0; i < t.NumFields(); i++ {
			visitTypes(t.Field(i).Type(), seen, visit)
		}
	}
}

// typeTerm comes from the project if that declares a part of the type, with its methods and tags.
func (r *replay) typeTerm(t types.Type) term {
	known, isKnown := r.typeTerms[t]
	if !isKnown || r.frame.instance != 0 {
		known = term{id: r.typeID(t), fromProject: r.involvesProject(t, map[types.Type]bool{})}
	}
	if r.frame.instance == 0 {
		r.typeTerms[t] = known
	}
	return known
}

func (r *replay) scalarValue(t types.Type, scalar uint64) value {
	exact := value{term: r.typeTerm(t), isExact: true, scalar: &scalar}
	exact.id = hashOf(exact.id, scalar)
	return exact
}

func (r *replay) boolValue(truth bool) value {
	return r.scalarValue(types.Typ[types.Bool], scalarOf(constant.MakeBool(truth), nil))
}

// scalarOf gives what assets/tracer/fingerprint.go gives for a variable with that value.
func scalarOf(known constant.Value, t types.Type) uint64 {
	switch {
	case known.Kind() == constant.Bool && constant.BoolVal(known):
		return 1
	case known.Kind() == constant.Bool:
		return 0
	case known.Kind() == constant.String:
		return hashOfText(constant.StringVal(known))
	case isBasic(t, types.IsFloat):
		number, _ := constant.Float64Val(constant.ToFloat(known))
		return math.Float64bits(number)
	}
	if signed, isExact := constant.Int64Val(constant.ToInt(known)); isExact {
		return uint64(signed)
	}
	if unsigned, isExact := constant.Uint64Val(constant.ToInt(known)); isExact {
		return unsigned
	}
	return hashOf(known.ExactString())
}

// constantValue is more than a number if it is made of constants that another build may change.
func (r *replay) constantValue(e ast.Expr) value {
	known := r.info.Types[e]
	exact := r.scalarValue(known.Type, scalarOf(known.Value, known.Type))
	exact.literals = []ast.Expr{e}
	if formula, isOpen := r.formulaOf(e); isOpen {
		exact.id, exact.fromProject = hashOf(exact.id, formula), true
	}
	return exact
}

func (r *replay) formulaOf(e ast.Expr) (formula uint64, isOpen bool) {
	ast.Inspect(e, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BasicLit:
			formula = hashOf(formula, node.Value)
		case *ast.BinaryExpr:
			formula = hashOf(formula, node.Op)
		case *ast.UnaryExpr:
			formula = hashOf(formula, node.Op)
		case *ast.Ident:
			part, isOpenPart := r.formulaOfName(r.used(node))
			formula, isOpen = hashOf(formula, part), isOpen || isOpenPart
		}
		return true
	})
	return formula, isOpen
}

func (r *replay) formulaOfName(object types.Object) (formula uint64, isOpen bool) {
	if object == nil {
		return 0, false
	}
	// A bool of the package, such as raceEnabled, is mostly declared once for each build.
	isSwitch := isPackageLevel(object) && isBasic(object.Type(), types.IsBoolean)
	if _, isConstant := object.(*types.Const); isConstant && r.initializerOf[object] != nil && !isSwitch {
		return r.formulaOf(r.initializerOf[object])
	}
	return hashOf(variableName(object)), r.isProjects(object) || pathOf(object) == "runtime" || isSwitch
}

var untypedNil = value{term: term{id: hashOf("nil")}, isExact: true, isNil: true}

func (r *replay) zero(t types.Type) value {
	zero := value{term: r.typeTerm(t)}
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		if isBasic(t, types.IsString) {
			return r.scalarValue(t, scalarOf(constant.MakeString(""), t))
		}
		return r.scalarValue(t, 0)
	case *types.Struct:
		zero.parts = make([]*memory, underlying.NumFields())
		for i := range zero.parts {
			zero.parts[i] = newMemory(r.zero(underlying.Field(i).Type()))
		}
	case *types.Array:
	case *types.Interface:
		if _, isParameter := t.(*types.TypeParam); !isParameter {
			return untypedNil
		}
	default:
		zero.id = hashOf(zero.id, "nil")
		zero.isExact, zero.isNil = true, true
	}
	return zero
}

// assignable gives nil the type that it is assigned to. An interface that holds a nil pointer is not nil.
func (r *replay) assignable(v value, t types.Type) value {
	switch {
	case !v.isNil || t == nil:
	case v.id == untypedNil.id:
		literals := v.literals
		v = r.zero(t)
		v.literals = literals
	case types.IsInterface(t):
		v.isNil = false
	}
	return v
}
