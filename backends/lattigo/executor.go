package main

import (
	"fmt"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
)

// operandCounts gives the number of operands of every operation that this runner knows.
var operandCounts = map[string]int{
	"input": 0, "barrier": 0, "add": 2, "subtract": 2, "multiply": 2, "negate": 1, "square": 1, "add_plain": 1,
	"multiply_plain": 1, "upscale": 1, "rotate": 1, "relinearise": 1, "rescale": 1, "drop_level": 1, "refresh": 1,
	"blind_rotate": 1, "extract": 1, "zero": 0, "flood": 1,
}

// checkOperation must be called before a run, which would wait for ever on an unknown operation with no operands.
func checkOperation(operation Operation, given Parameters) error {
	count, isKnown := operandCounts[operation.Op]
	looksUp := operation.Op == "blind_rotate" || operation.Op == "extract"
	if !isKnown || looksUp && given.LookUp.Slots == 0 || operation.Op == "refresh" && given.RefreshSlots == 0 {
		return fmt.Errorf("this scheme has no '%s'", operation.Op)
	}
	if len(operation.Args) != count {
		return fmt.Errorf("'%s' has %d operands, not %d", operation.Op, len(operation.Args), count)
	}
	return nil
}

// Executor evaluates a circuit on a pool of goroutines, releasing each ciphertext after its last use.
type Executor struct {
	Circuit
	evaluator *Evaluator
	prepared  []rlwe.Operand
	users     [][]int
	rotations []int
	isOutput  []bool
	roles     []role
	// unprepared counts the operations whose constant was not encoded ahead, and so is encoded in every run.
	unprepared int
}

// newExecutor encodes public constants ahead of evaluation, until they fill room bytes.
func newExecutor(circuit Circuit, evaluator *Evaluator, room int) *Executor {
	count := len(circuit.Operations)
	executor := &Executor{
		Circuit: circuit, evaluator: evaluator, prepared: make([]rlwe.Operand, count), users: make([][]int, count),
		rotations: make([]int, count), isOutput: make([]bool, count),
	}
	for i, operation := range circuit.Operations {
		check(checkOperation(operation, evaluator.given))
		for _, arg := range operation.Args {
			executor.users[arg] = append(executor.users[arg], i)
		}
		if operation.Op == "rotate" {
			executor.rotations[operation.Args[0]]++
		}
	}
	for _, output := range circuit.Outputs {
		executor.isOutput[output] = true
	}
	executor.roles = executor.findRoles()
	executor.prepare(room)
	return executor
}

func (executor *Executor) prepare(room int) {
	type use struct {
		op         string
		constant   int64
		from, to   Position
		isExtended bool
	}
	// firstUsers lists the first operation for each use that there is room for, and sameAs gives it for each of the others.
	var firstUsers []int
	firstOf, sameAs := map[use]int{}, map[int]int{}
	for i, operation := range executor.Operations {
		if operation.Op != "add_plain" && operation.Op != "multiply_plain" {
			continue
		}
		a := operation.Args[0]
		key := use{operation.Op, operation.With, executor.Operations[a].Position, operation.Position, executor.roles[a].isExtended}
		switch first, isKnown := firstOf[key]; {
		case isKnown:
			sameAs[i] = first
		case room > 0:
			firstOf[key], firstUsers = i, append(firstUsers, i)
			room -= executor.memoryOfConstant(operation)
		default:
			executor.unprepared++
		}
	}
	inParallel(len(firstUsers), func(i int) { executor.prepared[firstUsers[i]] = executor.constant(firstUsers[i]) })
	for i, first := range sameAs {
		executor.prepared[i] = executor.prepared[first]
	}
}

func (executor *Executor) memoryOfConstant(operation Operation) int {
	if executor.Constants[operation.With].uniform() {
		return 0
	}
	encoded := executor.evaluator.ciphertextShape(operation.Level)
	if executor.roles[operation.Args[0]].isExtended {
		encoded.levelP = encoded.ring.MaxLevelP()
	}
	return encoded.memory()
}

func (executor *Executor) constant(index int) rlwe.Operand {
	if prepared := executor.prepared[index]; prepared != nil {
		return prepared
	}
	operation := executor.Operations[index]
	values, a := executor.stretched(operation.With), operation.Args[0]
	switch from := executor.Operations[a].Position; {
	case operation.Op == "add_plain":
		return executor.evaluator.addend(values, operation.Position)
	case executor.roles[index].terms > 0:
		return executor.evaluator.weight(values, from, operation.Position, executor.roles[a].isExtended)
	default:
		return executor.evaluator.factor(values, from, operation.Position)
	}
}

// wire is an operation's result: a ciphertext, an extended one, or the terms of a sum that is not made yet.
type wire struct {
	ciphertext *Ciphertext
	extended   *extended
	terms      []term
	// digits holds the parts for key switching of a ciphertext that is rotated several times.
	digits []ringqp.Poly
}

func (executor *Executor) termsOf(index int, operands []wire) (terms []term) {
	if executor.Operations[index].Op == "multiply_plain" {
		return []term{{operands[0], func() ringqp.Poly { return executor.constant(index).(ringqp.Poly) }}}
	}
	for _, operand := range operands {
		if operand.terms == nil {
			terms = append(terms, term{wire: operand})
		}
		terms = append(terms, operand.terms...)
	}
	return terms
}

func (executor *Executor) apply(index int, first wire, b, out *Ciphertext) {
	evaluator, operation, a := executor.evaluator, executor.Operations[index], first.ciphertext
	switch operation.Op {
	case "add":
		evaluator.add(a, b, out)
	case "subtract":
		evaluator.subtract(a, b, out)
	case "negate":
		evaluator.negate(a, out)
	case "multiply", "square":
		evaluator.multiply(a, b, operation.Position, out)
	case "add_plain":
		evaluator.add(a, executor.constant(index), out)
	case "multiply_plain":
		evaluator.multiply(a, executor.constant(index), operation.Position, out)
	case "upscale":
		evaluator.multiply(a, operation.With, operation.Position, out)
	case "rotate":
		if first.digits != nil {
			evaluator.rotateHoisted(a, first.digits, operation.With, out)
		} else {
			evaluator.rotate(a, operation.With, out)
		}
	case "relinearise":
		evaluator.relinearise(a, out)
	case "rescale":
		evaluator.rescale(a, operation.Position, out)
	case "refresh":
		evaluator.refresh(a, operation.Position, out)
	case "blind_rotate":
		evaluator.blindRotate(a, out)
	case "extract":
		evaluator.extract(a, executor.Combinations[operation.With].Table, operation.Position, out)
	case "flood":
		evaluator.flood(a, operation.With, out)
	case "drop_level":
		evaluator.dropLevel(a, operation.Position, out)
	default:
		check(fmt.Errorf("this scheme has no '%s'", operation.Op))
	}
}
