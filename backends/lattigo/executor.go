package main

import (
	"container/heap"
	"fmt"
	"sync"
	"time"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
)

const betweenReports = 250 * time.Millisecond

// operandCounts gives the number of operands of every operation that this runner knows.
var operandCounts = map[string]int{
	"input": 0, "barrier": 0, "add": 2, "subtract": 2, "multiply": 2, "negate": 1, "square": 1, "add_plain": 1,
	"multiply_plain": 1, "upscale": 1, "rotate": 1, "relinearise": 1, "rescale": 1, "drop_level": 1, "refresh": 1,
	"blind_rotate": 1, "extract": 1,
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
	// unprepared counts the operations whose constant was not encoded ahead, and so is encoded in every run.
	unprepared int
}

// newExecutor encodes public constants ahead of evaluation, until they fill room bytes.
func newExecutor(circuit Circuit, evaluator *Evaluator, room int) *Executor {
	count := len(circuit.Operations)
	executor := &Executor{circuit, evaluator, make([]rlwe.Operand, count), make([][]int, count), 0}
	type use struct {
		op       string
		constant int64
		from, to Position
	}
	encoded := map[use]rlwe.Operand{}
	bytes := 0
	for i, operation := range circuit.Operations {
		check(checkOperation(operation, evaluator.given))
		for _, arg := range operation.Args {
			executor.users[arg] = append(executor.users[arg], i)
		}
		if operation.Op != "add_plain" && operation.Op != "multiply_plain" {
			continue
		}
		key := use{operation.Op, operation.With, circuit.Operations[operation.Args[0]].Position, operation.Position}
		if encoded[key] == nil && bytes < room {
			encoded[key] = executor.constant(i)
			if plaintext, ok := encoded[key].(*rlwe.Plaintext); ok {
				bytes += plaintext.BinarySize()
			}
		}
		executor.prepared[i] = encoded[key]
		if encoded[key] == nil {
			executor.unprepared++
		}
	}
	return executor
}

func (executor *Executor) constant(index int) rlwe.Operand {
	if prepared := executor.prepared[index]; prepared != nil {
		return prepared
	}
	operation := executor.Operations[index]
	values := executor.stretched(operation.With)
	if operation.Op == "add_plain" {
		return executor.evaluator.addend(values, operation.Position)
	}
	return executor.evaluator.factor(values, executor.Operations[operation.Args[0]].Position, operation.Position)
}

// wire is an operation's result. If it is rotated several times, digits holds its parts for key switching.
type wire struct {
	ciphertext *Ciphertext
	digits     []ringqp.Poly
}

func (executor *Executor) hoisted(index int, result *Ciphertext) wire {
	rotations := 0
	for _, user := range executor.users[index] {
		if executor.Operations[user].Op == "rotate" {
			rotations++
		}
	}
	if rotations < 2 {
		return wire{result, nil}
	}
	return wire{result, executor.evaluator.hoist(result)}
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
	case "drop_level":
		evaluator.dropLevel(a, operation.Position, out)
	default:
		check(fmt.Errorf("this scheme has no '%s'", operation.Op))
	}
}

// Evaluation is the outcome of one run of a circuit.
type Evaluation struct {
	outputs []*Ciphertext
	seconds float64
	// barriers holds the seconds from the start until each barrier was passed.
	barriers []float64
}

// run is one evaluation in progress. The earliest ready operation goes first, which keeps few ciphertexts alive.
type run struct {
	*Executor
	Evaluation
	input      func(number int) *Ciphertext
	report     func(done int)
	start      time.Time
	nextReport time.Duration

	changed    *sync.Cond
	wires      []wire
	waitingFor []int
	usesLeft   []int
	ready      earliestFirst
	finished   int
	// barrier is the index of the next barrier. No operation from there on may start yet.
	barrier int
}

// evaluate runs the circuit once. Several goroutines may call input at the same time.
func (executor *Executor) evaluate(input func(int) *Ciphertext, threads int, report func(done int)) Evaluation {
	count := len(executor.Operations)
	state := &run{
		Executor: executor, input: input, report: report, start: time.Now(), nextReport: betweenReports,
		changed: sync.NewCond(&sync.Mutex{}), wires: make([]wire, count),
		waitingFor: make([]int, count), usesLeft: make([]int, count),
	}
	for i, operation := range executor.Operations {
		state.waitingFor[i], state.usesLeft[i] = len(operation.Args), len(executor.users[i])
		if operation.Op == "input" {
			heap.Push(&state.ready, i)
		}
	}
	for _, output := range executor.Outputs {
		state.usesLeft[output]++
	}
	state.passBarriers()

	var workers sync.WaitGroup
	for range threads {
		workers.Add(1)
		go func() {
			defer workers.Done()
			state.work()
		}()
	}
	workers.Wait()
	state.seconds = time.Since(state.start).Seconds()
	for _, output := range executor.Outputs {
		state.outputs = append(state.outputs, state.wires[output].ciphertext)
	}
	return state.Evaluation
}

func (state *run) work() {
	state.changed.L.Lock()
	defer state.changed.L.Unlock()
	for state.finished < len(state.Operations) {
		if len(state.ready) == 0 || state.ready[0] >= state.barrier {
			state.changed.Wait()
			continue
		}
		index := heap.Pop(&state.ready).(int)
		args := state.Operations[index].Args
		operands := pick(state.wires, args)
		// An input may serve another run, so none is overwritten.
		isLastUse := len(args) > 0 && state.usesLeft[args[0]] == 1 && state.Operations[args[0]].Op != "input"
		state.changed.L.Unlock()
		result := state.hoisted(index, state.compute(index, operands, isLastUse))
		state.changed.L.Lock()
		state.finish(index, result)
	}
}

func (state *run) compute(index int, operands []wire, mayOverwrite bool) *Ciphertext {
	if state.Operations[index].Op == "input" {
		return state.input(int(state.Operations[index].With))
	}
	out := operands[0].ciphertext
	if !mayOverwrite {
		out = state.evaluator.blank(out)
	}
	state.apply(index, operands[0], operands[len(operands)-1].ciphertext, out)
	return out
}

func (state *run) finish(index int, result wire) {
	if state.usesLeft[index] > 0 {
		state.wires[index] = result
	}
	for _, arg := range state.Operations[index].Args {
		if state.usesLeft[arg]--; state.usesLeft[arg] == 0 {
			state.wires[arg] = wire{}
		}
	}
	for _, user := range state.users[index] {
		if state.waitingFor[user]--; state.waitingFor[user] == 0 {
			heap.Push(&state.ready, user)
		}
	}
	state.finished++
	state.passBarriers()
	if elapsed := time.Since(state.start); elapsed > state.nextReport {
		state.nextReport = elapsed + betweenReports
		state.report(state.finished)
	}
	state.changed.Broadcast()
}

func (state *run) passBarriers() {
	for state.barrier < len(state.Operations) {
		if state.Operations[state.barrier].Op == "barrier" {
			if state.finished < state.barrier {
				return
			}
			state.barriers = append(state.barriers, time.Since(state.start).Seconds())
			state.finished++
		}
		state.barrier++
	}
}

type earliestFirst []int

func (queue earliestFirst) Len() int           { return len(queue) }
func (queue earliestFirst) Less(i, j int) bool { return queue[i] < queue[j] }
func (queue earliestFirst) Swap(i, j int)      { queue[i], queue[j] = queue[j], queue[i] }
func (queue *earliestFirst) Push(index any)    { *queue = append(*queue, index.(int)) }
func (queue *earliestFirst) Pop() any {
	last := len(*queue) - 1
	index := (*queue)[last]
	*queue = (*queue)[:last]
	return index
}
