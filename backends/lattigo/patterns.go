package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
)

// slotValues is slot contents that repeat along each row, and from row to row if only one is given.
type slotValues interface {
	reals(slots int) []float64
	integers(slots, rowLength int) []int64
}

// Pattern keeps its numbers as text, until the scheme says whether they are integers or reals.
type Pattern [][]json.Number

func (pattern Pattern) uniform() bool { return len(pattern) == 1 && len(pattern[0]) == 1 }

func (pattern Pattern) reals(slots int) []float64 {
	return expand(pattern, slots, slots, func(text json.Number) float64 { return must(text.Float64()) })
}

func (pattern Pattern) integers(slots, rowLength int) []int64 {
	return expand(pattern, slots, rowLength, func(text json.Number) int64 { return must(text.Int64()) })
}

// writtenPattern is a Pattern that is still JSON. Parsed constants would give the garbage collector a pointer to follow
// for every slot.
type writtenPattern struct{ json.RawMessage }

func (pattern writtenPattern) uniform() bool { return !bytes.ContainsRune(pattern.RawMessage, ',') }

// wordPattern holds the bytes of doubles or of 64-bit residues.
type wordPattern [][]uint64

func (pattern wordPattern) reals(slots int) []float64 {
	return expand(pattern, slots, slots, math.Float64frombits)
}

func (pattern wordPattern) integers(slots, rowLength int) []int64 {
	return expand(pattern, slots, rowLength, func(word uint64) int64 { return int64(word) })
}

// wordPatternsIn takes shapes that give the rows of each pattern, and the slots in a row.
func wordPatternsIn(words []byte, shapes [][2]int) (patterns []slotValues) {
	for _, shape := range shapes {
		pattern := make(wordPattern, shape[0])
		for row := range pattern {
			pattern[row] = make([]uint64, shape[1])
			words = words[must(binary.Decode(words, binary.NativeEndian, pattern[row])):]
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func expand[Written comparable, Value any](pattern [][]Written, slots, rowLength int, parse func(Written) Value) []Value {
	values := make([]Value, slots)
	for i := range values {
		row := pattern[i/rowLength%len(pattern)]
		switch column := i % rowLength; {
		case column >= len(row):
			values[i] = values[i-len(row)]
		case column > 0 && row[column] == row[column-1]:
			values[i] = values[i-1]
		default:
			values[i] = parse(row[column])
		}
	}
	return values
}
