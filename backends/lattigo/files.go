package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	newestFormat = 2
	// packedFileFormat is the newest format of the files of keys and ciphertexts.
	packedFileFormat = 2
	preparedBytes    = 1 << 30
	wordBytes        = 8
)

// Parameters is the "params" object of a circuit.
type Parameters struct {
	Scheme             string      `json:"scheme"`
	RingDegree         int         `json:"ring_degree"`
	Slots              int         `json:"slots"`
	Primes             []uint64    `json:"primes"`
	SpecialPrime       uint64      `json:"special_prime"`
	MoreSpecialPrimes  []uint64    `json:"more_special_primes"`
	RefreshCircuit     string      `json:"refresh_circuit"`
	RefreshScaleBits   int         `json:"refresh_scale_bits"`
	PlainModulus       uint64      `json:"plain_modulus"`
	InputScale         json.Number `json:"input_scale"`
	RelinearisationKey bool        `json:"relinearisation_key"`
	RotationKeys       []int       `json:"rotation_keys"`
	LogQP              int         `json:"log_qp"`
	RefreshSlots       int         `json:"refresh_slots"`
	DigitBits          int         `json:"digit_bits"`
	LookUp             struct {
		Primes        []uint64 `json:"primes"`
		SpecialPrimes []uint64 `json:"special_primes"`
		Slots         int      `json:"slots"`
	} `json:"look_up"`
}

// Position says that a ciphertext has primes 0..Level and holds its value times Scale.
type Position struct {
	Level int
	Scale json.Number
}

// Operation is one line of a circuit.
type Operation struct {
	Op   string
	Args []int
	With int64
	Position
}

// Circuit is what the server evaluates.
type Circuit struct {
	Format    int
	Constants []writtenPattern
	// Runs says, if it is given, how many neighbouring slots each value of a constant fills.
	Runs         []int
	Combinations []struct{ Table []int }
	Outputs      []int
	Operations   []Operation
}

// stretched gives a constant with a value for each slot of its period.
func (circuit *Circuit) stretched(index int64) Pattern {
	var written, whole Pattern
	check(json.Unmarshal(circuit.Constants[index].RawMessage, &written))
	if circuit.Runs == nil {
		return written
	}
	for _, row := range written {
		var slots []json.Number
		for _, value := range row {
			slots = append(slots, slices.Repeat([]json.Number{value}, circuit.Runs[index])...)
		}
		whole = append(whole, slots)
	}
	return whole
}

func (circuit *Circuit) needsEncryptionKey() bool {
	encrypts := func(operation Operation) bool { return operation.Op == "zero" || operation.Op == "flood" }
	return slices.ContainsFunc(circuit.Operations, encrypts)
}

func (circuit *Circuit) inputPositions() map[int]Position {
	positions := map[int]Position{}
	for _, operation := range circuit.Operations {
		if operation.Op == "input" {
			positions[int(operation.With)] = operation.Position
		}
	}
	return positions
}

// Source is a file of ciphertexts, with the number of the input that each of its first ones is, or -1.
type Source struct {
	File   string
	Inputs []int
	// If Stride is given, each ciphertext has that many bytes, and the first is Start bytes past the file's first line.
	Start, Stride int64
}

// Job is what the client encrypts and reports, and how to run.
type Job struct {
	Format        int
	Params        Parameters
	Listed        []Pattern `json:"inputs"`
	Outputs       [][]int
	Threads       int
	Repeats       int
	RepeatSeconds float64 `json:"repeat_seconds"`
	// The memory for constants that are encoded ahead of evaluation.
	PreparedBytes int `json:"prepared_bytes"`
	// Step names the one step to take, through files. If it is empty, all four are taken in memory.
	Step string
	// How many ciphertexts that step reads from the file "in", unless it has sources.
	Ciphertexts int
	Sources     []Source
	FileFormat  int `json:"file_format"`
	// If InputShapes is given, the inputs are in inputs.bin, and these are the rows of each, and the slots in a row.
	InputShapes [][2]int `json:"input_shapes"`
	// PublicInputs lists the inputs to encrypt under the encryption key.
	PublicInputs []int `json:"public_inputs"`
	// Kept is how many of the circuit's last outputs are state.
	Kept int

	// inputs are those listed, or those in inputs.bin.
	inputs []slotValues
}

func (job *Job) sources() []Source {
	if job.Sources != nil {
		return job.Sources
	}
	inputs := make([]int, job.Ciphertexts)
	for i := range inputs {
		inputs[i] = i
	}
	return []Source{{File: "in", Inputs: inputs}}
}

// arePublic says of each input whether it is encrypted under the encryption key.
func (job *Job) arePublic() []bool {
	marks := make([]bool, len(job.inputs))
	for _, number := range job.PublicInputs {
		if number < 0 || number >= len(marks) {
			check(fmt.Errorf("public_inputs lists %d, which is no input", number))
		}
		marks[number] = true
	}
	return marks
}

func readCircuit(folder string) (circuit Circuit) {
	file := must(os.Open(filepath.Join(folder, "server.jsonl")))
	defer file.Close()
	decoder := json.NewDecoder(file)
	check(decoder.Decode(&circuit))
	checkFormat(circuit.Format)
	for decoder.More() {
		var operation Operation
		check(decoder.Decode(&operation))
		circuit.Operations = append(circuit.Operations, operation)
	}
	return circuit
}

func readJob(folder string) (job Job) {
	job.PreparedBytes, job.FileFormat = preparedBytes, 1
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "job.json"))), &job))
	checkFormat(job.Format)
	if job.FileFormat < 1 || job.FileFormat > packedFileFormat {
		check(fmt.Errorf("file format %d is not one that this runner reads", job.FileFormat))
	}
	if job.InputShapes != nil {
		job.inputs = wordPatternsIn(must(os.ReadFile(filepath.Join(folder, "inputs.bin"))), job.InputShapes)
	}
	for _, listed := range job.Listed {
		job.inputs = append(job.inputs, listed)
	}
	return job
}

func checkFormat(format int) {
	if format < 1 || format > newestFormat {
		check(fmt.Errorf("circuit format %d is not one that this runner reads", format))
	}
}

// check ends the run: after a failure there is nothing left to evaluate.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
