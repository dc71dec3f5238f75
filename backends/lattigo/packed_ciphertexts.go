package main

import (
	"errors"
	"io"
	"math"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
	"github.com/tuneinsight/lattigo/v6/schemes/bgv"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
)

// A ciphertext of format 2 has a byte for the number of parts stored and one for its level, a word for its scale, its
// fingerprint, and the parts. If only one part is stored, the seed of the second follows.
const (
	ciphertextHeaderBytes = 2 + 2*wordBytes
	seededParts           = 1
	mostParts             = 3
)

func (scheme *Scheme) ciphertextShape(level int) shape { return shape{scheme.ring, level, -1} }

func (scheme *Scheme) packedCiphertextBytes(ciphertext *Ciphertext) int {
	return ciphertextHeaderBytes + len(ciphertext.Value)*scheme.ciphertextShape(ciphertext.Level()).packedBytes()
}

func (scheme *Scheme) seededCiphertextBytes() int {
	return ciphertextHeaderBytes + scheme.ciphertextShape(scheme.topLevel()).packedBytes() + seedBytes
}

func (scheme *Scheme) packParts(packer *packer, ciphertext *Ciphertext, parts int) {
	shape, scale := scheme.ciphertextShape(ciphertext.Level()), math.Float64bits(ciphertext.Scale.Float64())
	if scheme.integers != nil {
		scale = ciphertext.Scale.Uint64()
	}
	packer.bytes([]byte{byte(parts), byte(ciphertext.Level())})
	packer.word(scale)
	if parts == seededParts {
		packer.word(shape.seededFingerprint())
	} else {
		packer.word(shape.fingerprint())
	}
	for _, part := range ciphertext.Value[:parts] {
		packer.polynomial(shape, ringqp.Poly{Q: part})
	}
}

func (scheme *Scheme) packCiphertext(file io.Writer, ciphertext *Ciphertext) {
	scheme.packParts(&packer{file: file}, ciphertext, len(ciphertext.Value))
}

func (client *Client) packSeededEncryption(file io.Writer, values slotValues) {
	packer, fresh := &packer{file: file}, client.encrypt(values)
	body, mask := ringqp.Poly{Q: fresh.Value[0]}, ringqp.Poly{Q: fresh.Value[1]}
	shape, seed := client.ciphertextShape(fresh.Level()), newSeed()
	remask(shape, client.secret, body, mask, byAES(seed, shape))
	client.packParts(packer, fresh, seededParts)
	packer.bytes(seed[:])
}

func (scheme *Scheme) unpackScale(unpacker *unpacker) rlwe.Scale {
	word, fault := unpacker.word(), errors.New("its scale is impossible")
	if scheme.integers != nil {
		unpacker.require(word > 0 && word < scheme.given.PlainModulus, fault)
		return scheme.modular.NewScale(word)
	}
	scale := math.Float64frombits(word)
	if unpacker.require(scale > 0 && !math.IsInf(scale, 1), fault); unpacker.fault != nil {
		return rlwe.Scale{}
	}
	return rlwe.NewScale(scale)
}

func (scheme *Scheme) unpackCiphertext(file io.Reader) (*Ciphertext, error) {
	unpacker := &unpacker{file: file}
	var form [2]byte
	unpacker.bytes(form[:])
	parts, level := int(form[0]), int(form[1])
	unpacker.require(parts >= seededParts && parts <= mostParts && level <= scheme.ring.MaxLevel(), errOtherParameters)
	scale := scheme.unpackScale(unpacker)
	if unpacker.fault != nil {
		return nil, unpacker.fault
	}
	shape, degree := scheme.ciphertextShape(level), max(parts-1, 1)
	var expand expansion
	if parts == seededParts {
		expand = unpacker.seededFingerprint(shape)
	} else {
		unpacker.fingerprint(shape)
	}

	var ciphertext *Ciphertext
	if scheme.integers != nil {
		ciphertext = bgv.NewCiphertext(scheme.modular, degree, level)
	} else {
		ciphertext = ckks.NewCiphertext(scheme.real, degree, level)
	}
	ciphertext.Scale = scale
	for _, part := range ciphertext.Value[:parts] {
		unpacker.polynomial(shape, ringqp.Poly{Q: part})
	}
	if parts == seededParts {
		var seed maskSeed
		unpacker.bytes(seed[:])
		expand(seed, shape)(ringqp.Poly{Q: ciphertext.Value[1]})
	}
	return ciphertext, unpacker.fault
}
