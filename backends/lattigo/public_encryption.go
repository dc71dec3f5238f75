package main

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
)

// encryptionKeyShape has one special prime, if there is any. Lattigo encrypts under it and divides it out, which leaves
// only the noise of that rounding.
func (scheme *Scheme) encryptionKeyShape() shape {
	return shape{scheme.ring, scheme.topLevel(), min(scheme.ring.MaxLevelP(), 0)}
}

func (scheme *Scheme) blankEncryptionKey() *rlwe.PublicKey {
	shape := scheme.encryptionKeyShape()
	return &rlwe.PublicKey{Value: rlwe.NewVectorQP(scheme.ring, 2, shape.levelQ, shape.levelP)}
}

func (client *Client) newEncryptionKey() *rlwe.PublicKey {
	key := client.blankEncryptionKey()
	rlwe.NewKeyGenerator(client.ring).GenPublicKey(client.secret, key)
	return key
}

func (scheme *Scheme) useEncryptionKey(key *rlwe.PublicKey) {
	scheme.publicEncryptor = rlwe.NewEncryptor(scheme.ring, key)
}

func (scheme *Scheme) encryptPublicly(values slotValues) *Ciphertext {
	return must(scheme.publicEncryptor.EncryptNew(scheme.encodeInput(values)))
}

func (evaluator *Evaluator) zero(at Position) *Ciphertext {
	return must(evaluator.publicEncryptor.EncryptNew(evaluator.encode(Pattern{{"0"}}, at.Level, evaluator.scale(at.Scale))))
}

// flood hides how a was computed, under a fresh encryption of zero and noise that is uniform in -2^width..2^width.
// Lattigo's BFV and BGV both divide the message by the plaintext modulus, instead of multiplying the noise by it. So in
// every scheme, noise that is added as it is has the unit of fresh noise.
func (evaluator *Evaluator) flood(a *Ciphertext, width int64, out *Ciphertext) {
	ringQ := evaluator.ring.RingQ().AtLevel(a.Level())
	if a.Degree() != 1 {
		check(errors.New("'flood' needs a ciphertext of two parts"))
	}
	if width < 0 || width >= int64(ringQ.Modulus().BitLen()) {
		check(fmt.Errorf("a 'flood' of %d bits does not fit a modulus of %d", width, ringQ.Modulus().BitLen()))
	}
	cover, noise := evaluator.blank(a), uniformNoise(ringQ, int(width))
	check(evaluator.publicEncryptor.EncryptZero(cover))
	ringQ.NTT(noise, noise)
	ringQ.Add(cover.Value[0], noise, cover.Value[0])
	evaluator.add(a, cover, out)
}

// uniformNoise draws each coefficient from the integers -2^width..2^width-1, with the system's generator.
func uniformNoise(ringQ *ring.Ring, width int) ring.Poly {
	words, leadingMask := width/64+1, ^uint64(0)>>(63-width%64)
	random := make([]byte, ringQ.N()*words*8)
	must(rand.Read(random))
	noise := ringQ.NewPoly()
	for i, row := range noise.Coeffs {
		prime := ringQ.SubRings[i].Modulus
		for j := range row {
			drawn := random[j*words*8:]
			row[j] = (binary.LittleEndian.Uint64(drawn) & leadingMask) % prime
			for word := 1; word < words; word++ {
				row[j] = bits.Rem64(row[j], binary.LittleEndian.Uint64(drawn[word*8:]), prime)
			}
		}
	}
	ringQ.SubScalarBigint(noise, new(big.Int).Lsh(big.NewInt(1), uint(width)), noise)
	return noise
}
