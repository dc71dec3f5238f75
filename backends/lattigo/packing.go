// Files of format 2 hold little-endian words, seeds, and rows of residues that are each as wide as their modulus.
package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
)

var (
	errIncomplete      = errors.New("it is incomplete")
	errOtherParameters = errors.New("it has other parameters")
	errLargeResidue    = errors.New("a residue is not below its modulus")
)

func residueBits(modulus uint64) int { return bits.Len64(modulus - 1) }

func rowBytes(length int, modulus uint64) int { return (length*residueBits(modulus) + 7) / 8 }

// packedBytes gives the size of one polynomial.
func (shape shape) packedBytes() (total int) {
	for _, prime := range shape.primes() {
		total += rowBytes(shape.ring.N(), prime)
	}
	return total
}

// fingerprint stands for the shape in a file, since packed residues show nothing of the ring that they are from.
func (shape shape) fingerprint() uint64 {
	description := fmt.Sprint(shape.ring.N(), int(shape.ring.RingType()), shape.levelQ, shape.primes())
	hash := sha256.Sum256([]byte(description))
	return binary.LittleEndian.Uint64(hash[:])
}

type packer struct {
	file   io.Writer
	buffer []byte
}

func (packer *packer) bytes(bytes []byte) { must(packer.file.Write(bytes)) }

func (packer *packer) word(word uint64) { packer.bytes(binary.LittleEndian.AppendUint64(nil, word)) }

func (packer *packer) row(residues []uint64, modulus uint64) {
	width, packed := residueBits(modulus), packer.buffer[:0]
	word, filled := uint64(0), 0
	for _, residue := range residues {
		// Lattigo may leave a result only partly reduced.
		if residue >= modulus {
			residue %= modulus
		}
		word |= residue << filled
		if filled += width; filled >= 64 {
			packed = binary.LittleEndian.AppendUint64(packed, word)
			filled -= 64
			word = residue >> (width - filled)
		}
	}
	packer.buffer = binary.LittleEndian.AppendUint64(packed, word)
	packer.bytes(packer.buffer[:rowBytes(len(residues), modulus)])
}

func (packer *packer) polynomial(shape shape, polynomial ringqp.Poly) {
	rows := shape.rows(polynomial)
	for i, prime := range shape.primes() {
		packer.row(rows[i], prime)
	}
}

func isAtEnd(file *bufio.Reader) bool {
	_, err := file.Peek(1)
	return err == io.EOF
}

// unpacker keeps its first fault, and reads nothing after it. A caller therefore checks once, after a whole object.
type unpacker struct {
	file   io.Reader
	buffer []byte
	fault  error
}

func (unpacker *unpacker) require(isMet bool, fault error) {
	if !isMet && unpacker.fault == nil {
		unpacker.fault = fault
	}
}

func (unpacker *unpacker) bytes(into []byte) {
	if unpacker.fault == nil {
		_, err := io.ReadFull(unpacker.file, into)
		unpacker.require(err != io.EOF && err != io.ErrUnexpectedEOF, errIncomplete)
		unpacker.require(err == nil, err)
	}
}

func (unpacker *unpacker) word() uint64 {
	var bytes [wordBytes]byte
	unpacker.bytes(bytes[:])
	return binary.LittleEndian.Uint64(bytes[:])
}

func (unpacker *unpacker) fingerprint(shape shape) {
	unpacker.require(unpacker.word() == shape.fingerprint(), errOtherParameters)
}

func (unpacker *unpacker) row(residues []uint64, modulus uint64) {
	width, size := uint(residueBits(modulus)), rowBytes(len(residues), modulus)
	// Every residue is cut from two whole words, so the last one reads past the row's end.
	if padded := size + 2*wordBytes; len(unpacker.buffer) < padded {
		unpacker.buffer = make([]byte, padded)
	}
	if unpacker.bytes(unpacker.buffer[:size]); unpacker.fault != nil {
		return
	}
	largest, mask := uint64(0), uint64(1)<<width-1
	for i := range residues {
		start := uint(i) * width
		words := unpacker.buffer[start/64*wordBytes:][:2*wordBytes]
		low, high := binary.LittleEndian.Uint64(words), binary.LittleEndian.Uint64(words[wordBytes:])
		residues[i] = (low>>(start%64) | high<<(64-start%64)) & mask
		largest = max(largest, residues[i])
	}
	unpacker.require(largest < modulus, errLargeResidue)
}

func (unpacker *unpacker) polynomial(shape shape, into ringqp.Poly) {
	rows := shape.rows(into)
	for i, prime := range shape.primes() {
		unpacker.row(rows[i], prime)
	}
}
