package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"sync"
)

const (
	bytesReadAhead = 64 << 20
	// The planner and Lattigo may round one CKKS scale differently.
	scaleTolerance = 1e-12
)

// sourceFile gives a file's ciphertexts in the order in which they are asked for, and reads no more than it must.
type sourceFile struct {
	Source
	payload *io.SectionReader
	// read gives a reader's next ciphertext, which is for the input of this number.
	read func(reader *bufio.Reader, number int) (*Ciphertext, error)
	fail func(error)
	// isUsed keeps a ciphertext that no operation will take from staying in memory.
	isUsed func(number int) bool

	lock sync.Mutex
	// waiting holds, by their places in the file, the ciphertexts that are read and not yet taken.
	waiting []*Ciphertext
	// A file with no stride is read from its start, and has given count ciphertexts so far.
	inOrder *bufio.Reader
	count   int
}

func (file *sourceFile) readFrom(reader *bufio.Reader, place int) *Ciphertext {
	ciphertext, err := file.read(reader, file.Inputs[place])
	if err == nil && file.Stride > 0 && !isAtEnd(reader) {
		err = errOtherParameters
	}
	if err != nil {
		file.fail(fmt.Errorf("ciphertext %d is not valid: %w", place+1, err))
	}
	return ciphertext
}

// load reads a ciphertext, unless that is done. Where the file has a stride, threads do not wait for one another.
func (file *sourceFile) load(place int) {
	if file.Stride > 0 {
		if file.waiting[place] == nil && file.isUsed(file.Inputs[place]) {
			own := io.NewSectionReader(file.payload, file.Start+int64(place)*file.Stride, file.Stride)
			file.waiting[place] = file.readFrom(bufio.NewReader(own), place)
		}
		return
	}
	file.lock.Lock()
	defer file.lock.Unlock()
	for ; file.count <= place; file.count++ {
		if ciphertext := file.readFrom(file.inOrder, file.count); file.isUsed(file.Inputs[file.count]) {
			file.waiting[file.count] = ciphertext
		}
	}
}

// joinSources gives a function that takes each input once, from whichever file has it. The starts of the files are read
// at once, so that the time of a small evaluation includes no reading.
func joinSources(files []*sourceFile, ciphertextMemory int) func(number int) *Ciphertext {
	type holder struct {
		file  *sourceFile
		place int
	}
	holders := map[int]holder{}
	for _, file := range files {
		file.waiting, file.inOrder = make([]*Ciphertext, len(file.Inputs)), bufio.NewReader(file.payload)
		for place, number := range file.Inputs {
			if number >= 0 && holders[number].file != nil {
				check(fmt.Errorf("input %d has two sources", number+1))
			}
			holders[number] = holder{file, place}
		}
		inParallel(min(bytesReadAhead/len(files)/ciphertextMemory+1, len(file.Inputs)), file.load)
	}
	return func(number int) *Ciphertext {
		held, isListed := holders[number]
		if number < 0 || !isListed {
			check(fmt.Errorf("input %d has no source", number+1))
		}
		held.file.load(held.place)
		ciphertext := held.file.waiting[held.place]
		if ciphertext == nil {
			check(fmt.Errorf("input %d is read twice", number+1))
		}
		held.file.waiting[held.place] = nil
		return ciphertext
	}
}

func (scheme *Scheme) checkPosition(ciphertext *Ciphertext, wanted Position) error {
	if ciphertext.Level() != wanted.Level {
		return fmt.Errorf("it is at level %d, not %d", ciphertext.Level(), wanted.Level)
	}
	scale := scheme.scale(wanted.Scale)
	isClose := scheme.reals != nil && math.Abs(ciphertext.Scale.Float64()/scale.Float64()-1) < scaleTolerance
	if !isClose && ciphertext.Scale.Cmp(scale) != 0 {
		return fmt.Errorf("its scale is %s, not %s", ciphertext.Scale.Value.Text('g', 20), wanted.Scale)
	}
	return nil
}
