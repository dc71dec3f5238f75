package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"strings"
	"time"
)

// Program is what the code from `t2 compile` works on.
type Program struct {
	Circuit
	constants     []Pattern
	inputs, wires []*Ciphertext
	// marks holds the time at which evaluation started, then the time of each barrier.
	marks []time.Time
}

func (program *Program) barrier() { program.marks = append(program.marks, time.Now()) }

type declaration struct {
	Name        string
	Shape       []int
	Lanes       int
	Low, High   json.Number
	FirstSecret *int `json:"first_secret"`
}

type event struct {
	Time            []int
	Public          []json.Number
	Text            *string
	Count, Width    int
	Batched, Signed bool
}

// placement says which secrets a ciphertext holds, and perhaps which of their bits.
type placement struct {
	Secrets, Bits [][]int
	// Width is the number of bits in a digit.
	Width int
	// OneHot gives, for a slot of a one-hot digit, its first bit, its bits or 0 for all the rest, and the value that gives 1.
	OneHot [][][]int64 `json:"one_hot"`
}

// layout holds the contents of client.json.
type layout struct {
	Params       Parameters
	Wraps        bool
	Declarations []declaration
	Inputs       []placement
	Outputs      [][]int
	Readings     []json.RawMessage
	Least        []*big.Int
	Events       []event
	Print        struct {
		Bits   bool
		Digits *int
	}
}

func exact(text json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(string(text))
	return value
}

func (declared declaration) read(raw json.RawMessage, depth int, place string, isReal bool) (values []*big.Rat) {
	var items []json.RawMessage
	isList := json.Unmarshal(raw, &items) == nil
	if depth < len(declared.Shape) || depth == len(declared.Shape) && declared.Lanes > 0 && isList {
		length := append(declared.Shape, declared.Lanes)[depth]
		if !isList || len(items) != length {
			check(fmt.Errorf("input %s must be a list of %d values", place, length))
		}
		for i, item := range items {
			values = append(values, declared.read(item, depth+1, fmt.Sprintf("%s[%d]", place, i), isReal)...)
		}
		return values
	}
	value := exact(json.Number(strings.Trim(string(raw), `"`)))
	if value == nil || !isReal && !value.IsInt() {
		check(fmt.Errorf("input %s is not an exact number", place))
	}
	if declared.Low != "" && (value.Cmp(exact(declared.Low)) < 0 || value.Cmp(exact(declared.High)) > 0) {
		check(fmt.Errorf("input %s is outside its range %s..%s", place, declared.Low, declared.High))
	}
	for values = append(values, value); depth == len(declared.Shape) && len(values) < declared.Lanes; {
		values = append(values, value)
	}
	return values
}

func (layout *layout) readSecrets(path string) (secrets []*big.Rat) {
	var given map[string]json.RawMessage
	check(json.Unmarshal(must(os.ReadFile(path)), &given))
	for _, declared := range layout.Declarations {
		if declared.FirstSecret == nil {
			continue
		}
		if given[declared.Name] == nil {
			check(fmt.Errorf("input %s was not supplied", declared.Name))
		}
		secrets = append(secrets, declared.read(given[declared.Name], 0, declared.Name, layout.holdsReals())...)
	}
	return secrets
}

func place(secrets []*big.Rat, input placement) Pattern {
	positions, bits := input.Secrets, input.Bits
	pattern := make(Pattern, len(positions))
	for row := range positions {
		for column, position := range positions[row] {
			var slot any = 0
			switch {
			case position < 0:
			case input.OneHot != nil && input.OneHot[row][column] != nil:
				test := input.OneHot[row][column]
				digit := new(big.Int).Rsh(secrets[position].Num(), uint(test[0]))
				if test[1] > 0 {
					digit.Mod(digit, big.NewInt(1<<test[1]))
				}
				if digit.Cmp(big.NewInt(test[2])) == 0 {
					slot = 1
				}
			case bits != nil:
				digit := new(big.Int).Rsh(secrets[position].Num(), uint(bits[row][column]))
				slot = digit.Mod(digit, big.NewInt(1<<max(input.Width, 1)))
			case secrets[position].IsInt():
				slot = secrets[position].Num()
			default:
				slot, _ = secrets[position].Float64()
			}
			pattern[row] = append(pattern[row], json.Number(fmt.Sprint(slot)))
		}
	}
	return pattern
}

func (layout *layout) real(value *big.Rat) string {
	digits := 6
	if layout.Print.Digits != nil {
		digits = *layout.Print.Digits
	}
	text := value.FloatString(digits)
	if !strings.ContainsAny(text, "123456789") {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func (layout *layout) holdsReals() bool {
	return layout.Params.Scheme == "ckks" && layout.Params.DigitBits == 0
}

// show joins the next readings into one value of a print.
func (layout *layout) show(event event, next func() *big.Rat) string {
	if layout.holdsReals() {
		return layout.real(next())
	}
	// least is the smallest possible value. It is set only if `bridged` keeps the value as one residue.
	var least *big.Int
	if len(layout.Least) > 0 {
		least, layout.Least = layout.Least[0], layout.Least[1:]
	}
	value, modulus := new(big.Int), new(big.Int).SetUint64(layout.Params.PlainModulus)
	switch {
	case least != nil:
		value.Sub(next().Num(), least).Mod(value, modulus).Add(value, least)
	case event.Width == 0:
		if value.Set(next().Num()); !layout.Wraps && new(big.Int).Lsh(value, 1).Cmp(modulus) > 0 {
			value.Sub(value, modulus)
		}
	default:
		for bit := 0; bit < event.Width; bit += max(layout.Params.DigitBits, 1) {
			slot, _ := next().Float64()
			value.Add(value, new(big.Int).Lsh(big.NewInt(int64(math.Round(slot))), uint(bit)))
		}
	}
	if event.Width == 0 {
		return value.String()
	}
	value.Mod(value, new(big.Int).Lsh(big.NewInt(1), uint(event.Width)))
	if layout.Print.Bits {
		return fmt.Sprintf("%0*b", event.Width, value)
	}
	if event.Signed && value.Bit(event.Width-1) == 1 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(event.Width)))
	}
	return value.String()
}

func (layout *layout) print(decrypted [][]json.Number, marks []time.Time) {
	next := func() *big.Rat {
		reading := layout.Readings[0]
		layout.Readings = layout.Readings[1:]
		var slot [2]int
		if json.Unmarshal(reading, &slot) != nil {
			return exact(json.Number(reading))
		}
		return exact(decrypted[slot[0]][slot[1]])
	}
	for _, event := range layout.Events {
		var values []string
		for _, value := range event.Public {
			if layout.Print.Digits != nil && strings.ContainsAny(string(value), ".e") {
				value = json.Number(layout.real(exact(value)))
			}
			values = append(values, string(value))
		}
		for range event.Count {
			values = append(values, layout.show(event, next))
		}
		switch {
		case event.Time != nil && len(marks) > 2:
			fmt.Printf("Time: %dms\n", marks[event.Time[1]].Sub(marks[event.Time[0]]).Milliseconds())
		case event.Time != nil:
			fmt.Printf("Time: %dms\n", marks[1].Sub(marks[0]).Milliseconds())
		case event.Text == nil:
			fmt.Println(strings.Join(values, " "))
		case event.Batched:
			fmt.Printf("dec(%s) = %s \n", *event.Text, strings.Join(values, " "))
		default:
			fmt.Printf("dec(%s) = %s\n", *event.Text, strings.Join(values, " "))
		}
	}
}

// runStandalone is the client of a project from `t2 compile`. It runs in the project's folder, and its one
// argument is the JSON file of inputs.
func runStandalone(parts ...func(*Evaluator, *Program)) {
	var layout layout
	check(json.Unmarshal(must(os.ReadFile("client.json")), &layout))
	secrets := layout.readSecrets(append(os.Args, "inputs.json")[1])
	program := &Program{Circuit: readCircuit(".")}
	for i := range program.Constants {
		program.constants = append(program.constants, program.stretched(int64(i)))
	}
	program.wires = make([]*Ciphertext, len(program.Operations))

	client := generateKeys(layout.Params)
	for _, input := range layout.Inputs {
		program.inputs = append(program.inputs, client.encrypt(place(secrets, input)))
	}
	evaluator := newEvaluator(client.Scheme)
	program.barrier()
	for _, part := range parts {
		part(evaluator, program)
	}
	program.barrier()

	decrypted := make([][]json.Number, len(program.Outputs))
	for i, output := range program.Outputs {
		decrypted[i] = client.decrypt(program.wires[output], layout.Outputs[i])
	}
	layout.print(decrypted, program.marks)
}
