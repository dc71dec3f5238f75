package main

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
	"github.com/tuneinsight/lattigo/v6/utils/sampling"
)

const (
	seedBytes        = 32
	bytesDrawnAtOnce = 4096
)

// maskSeed stands for the uniform parts of secret-key encryptions, which are public. It never determines any noise.
type maskSeed [seedBytes]byte

// masks fills in the next of the masks that one seed stands for.
type masks func(ringqp.Poly)

// expansion is a way to draw masks from a seed. The fingerprint before the seed says which one a file needs.
type expansion func(maskSeed, shape) masks

func newSeed() (seed maskSeed) {
	must(rand.Read(seed[:]))
	return seed
}

// byAES draws from AES-256 in counter mode, which is several times as fast as Lattigo's own sampler. The high half of a
// random word times a prime is uniform, once the few lowest values of the low half are rejected.
func byAES(seed maskSeed, shape shape) masks {
	stream := cipher.NewCTR(must(aes.NewCipher(seed[:])), make([]byte, aes.BlockSize))
	zeros, drawn := make([]byte, bytesDrawnAtOnce), make([]byte, bytesDrawnAtOnce)
	return func(mask ringqp.Poly) {
		rows := shape.rows(mask)
		for i, prime := range shape.primes() {
			row, rejected := rows[i], -prime%prime
			for filled := 0; filled < len(row); {
				stream.XORKeyStream(drawn, zeros)
				for words := drawn; len(words) >= wordBytes && filled < len(row); words = words[wordBytes:] {
					high, low := bits.Mul64(binary.LittleEndian.Uint64(words), prime)
					if row[filled] = high; low >= rejected {
						filled++
					}
				}
			}
		}
	}
}

// byLattigo draws as Lattigo does for its compressed keys. Such seeds are read, but no longer written.
func byLattigo(seed maskSeed, shape shape) masks {
	return ringqp.NewUniformSampler(must(sampling.NewKeyedPRNG(seed[:])), shape.ringQP()).Read
}

// seededFingerprint marks a seed for byAES.
func (shape shape) seededFingerprint() uint64 { return ^shape.fingerprint() }

func (unpacker *unpacker) seededFingerprint(shape shape) expansion {
	found := unpacker.word()
	if found == shape.fingerprint() {
		return byLattigo
	}
	unpacker.require(found == shape.seededFingerprint(), errOtherParameters)
	return byAES
}

// remask gives a fresh secret-key encryption the next mask of a seed, and keeps its message and noise. The old mask must
// never have been shown, since both masks with both bodies would give the secret.
func remask(shape shape, secret *rlwe.SecretKey, body, mask ringqp.Poly, next masks) {
	ringQP := shape.ringQP()
	ringQP.MulCoeffsMontgomeryThenAdd(mask, secret.Value, body)
	next(mask)
	ringQP.MulCoeffsMontgomeryThenSub(mask, secret.Value, body)
}
