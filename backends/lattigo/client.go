package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
	"github.com/tuneinsight/lattigo/v6/schemes/bgv"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
)

// Scheme is everything that both the client and the server know. Exactly one of its encoders is set.
type Scheme struct {
	given    Parameters
	ring     rlwe.Parameters
	modular  bgv.Parameters
	real     ckks.Parameters
	integers *bgv.Encoder
	reals    *ckks.Encoder
	keys     *rlwe.MemEvaluationKeySet
	// publicEncryptor is nil unless the job needs the encryption key.
	publicEncryptor *rlwe.Encryptor
	// refreshing is nil unless the circuit bootstraps.
	refreshing *Refreshing
}

// automorphism gives a rotation's Galois element. In BFV and BGV, a rotation by the length of a row swaps the two rows.
func (scheme *Scheme) automorphism(steps int) uint64 {
	if scheme.given.Scheme != "ckks" && steps == scheme.ring.N()/2 {
		return scheme.ring.GaloisElementOrderTwoOrthogonalSubgroup()
	}
	return scheme.ring.GaloisElement(steps)
}

func (scheme *Scheme) keyBytes() int {
	if scheme.refreshing != nil {
		return scheme.keys.BinarySize() + scheme.refreshing.keys.BinarySize()
	}
	return scheme.keys.BinarySize()
}

func newScheme(given Parameters) *Scheme {
	scheme := &Scheme{given: given}
	logN := bits.Len(uint(given.RingDegree)) - 1
	var special []uint64
	if given.SpecialPrime != 0 {
		special = append([]uint64{given.SpecialPrime}, given.MoreSpecialPrimes...)
	}
	switch given.Scheme {
	case "ckks":
		// With a larger default scale, Lattigo would remove two primes at each rescaling.
		logScale := cmp.Or(given.RefreshScaleBits, min(int(math.Round(math.Log2(must(given.InputScale.Float64())))), 60))
		ringType := ring.Standard
		if given.Slots == given.RingDegree {
			ringType = ring.ConjugateInvariant
		}
		scheme.real = must(ckks.NewParametersFromLiteral(
			ckks.ParametersLiteral{
				LogN: logN, Q: slices.Concat(given.Primes, given.LookUp.Primes),
				P: slices.Concat(special, given.LookUp.SpecialPrimes), LogDefaultScale: logScale, RingType: ringType,
			}))
		scheme.ring, scheme.reals = scheme.real.Parameters, ckks.NewEncoder(scheme.real, 53)
	case "bfv", "bgv":
		scheme.modular = must(bgv.NewParametersFromLiteral(
			bgv.ParametersLiteral{LogN: logN, Q: given.Primes, P: special, PlaintextModulus: given.PlainModulus}))
		scheme.ring, scheme.integers = scheme.modular.Parameters, bgv.NewEncoder(scheme.modular)
	default:
		check(fmt.Errorf("this library has no scheme '%s'", given.Scheme))
	}
	if given.RefreshSlots > 0 {
		scheme.refreshing = newRefreshing(scheme)
	}
	if given.LookUp.Slots > 0 {
		scheme.refreshing = newLookingUp(scheme)
	}
	return scheme
}

// topLevel is that of an input. It leaves out the primes that only the discrete bootstrap uses.
func (scheme *Scheme) topLevel() int { return len(scheme.given.Primes) - 1 }

func (scheme *Scheme) scale(scale json.Number) rlwe.Scale {
	if scheme.reals != nil {
		return rlwe.NewScale(must(scale.Float64()))
	}
	return scheme.modular.NewScale(uint64(must(scale.Int64())))
}

func (scheme *Scheme) encode(values slotValues, level int, scale rlwe.Scale) *rlwe.Plaintext {
	if scheme.reals != nil {
		plaintext := ckks.NewPlaintext(scheme.real, level)
		plaintext.Scale = scale
		check(scheme.reals.Encode(values.reals(scheme.real.MaxSlots()), plaintext))
		return plaintext
	}
	plaintext := bgv.NewPlaintext(scheme.modular, level)
	plaintext.Scale = scale
	check(scheme.integers.Encode(values.integers(scheme.modular.MaxSlots(), scheme.ring.N()/2), plaintext))
	return plaintext
}

func (scheme *Scheme) encodeInput(values slotValues) *rlwe.Plaintext {
	return scheme.encode(values, scheme.topLevel(), scheme.scale(scheme.given.InputScale))
}

// Client holds the secret key.
type Client struct {
	*Scheme
	secret    *rlwe.SecretKey
	encryptor *rlwe.Encryptor
	decryptor *rlwe.Decryptor
}

func generateKeys(given Parameters) *Client {
	scheme := newScheme(given)
	generator := rlwe.NewKeyGenerator(scheme.ring)
	secret := generator.GenSecretKeyNew()
	top := scheme.topLevel()
	levels := rlwe.EvaluationKeyParameters{LevelQ: &top}
	var relinearisation *rlwe.RelinearizationKey
	if given.RelinearisationKey {
		relinearisation = generator.GenRelinearizationKeyNew(secret, levels)
	}
	var elements []uint64
	for _, steps := range given.RotationKeys {
		elements = append(elements, scheme.automorphism(steps))
	}
	rotations := generator.GenGaloisKeysNew(elements, secret, levels)
	scheme.keys = rlwe.NewMemEvaluationKeySet(relinearisation, rotations...)
	if refreshing := scheme.refreshing; refreshing != nil {
		var err error
		refreshing.keys, _, err = refreshing.parameters.GenEvaluationKeys(secret)
		check(err)
	}
	return newClient(scheme, secret)
}

func newClient(scheme *Scheme, secret *rlwe.SecretKey) *Client {
	return &Client{scheme, secret, rlwe.NewEncryptor(scheme.ring, secret), rlwe.NewDecryptor(scheme.ring, secret)}
}

func (client *Client) encrypt(values slotValues) *rlwe.Ciphertext {
	return must(client.encryptor.EncryptNew(client.encodeInput(values)))
}

func (client *Client) decrypt(ciphertext *rlwe.Ciphertext, wanted []int) []json.Number {
	plaintext := client.decryptor.DecryptNew(ciphertext)
	if client.reals != nil {
		slots := make([]float64, client.real.MaxSlots())
		check(client.reals.Decode(plaintext, slots))
		return asNumbers(pick(slots, wanted))
	}
	slots := make([]uint64, client.modular.MaxSlots())
	check(client.integers.Decode(plaintext, slots))
	return asNumbers(pick(slots, wanted))
}

func asNumbers[T any](values []T) (numbers []json.Number) {
	check(json.Unmarshal(must(json.Marshal(values)), &numbers))
	return numbers
}

func pick[T any](slots []T, wanted []int) []T {
	values := make([]T, len(wanted))
	for i, slot := range wanted {
		values[i] = slots[slot]
	}
	return values
}

// noiseBudget returns the number of bits by which the noise of a BFV or BGV ciphertext could still grow.
func (client *Client) noiseBudget(ciphertext *rlwe.Ciphertext) float64 {
	phase := client.decryptor.DecryptNew(ciphertext).Value
	ring := client.ring.RingQ().AtLevel(ciphertext.Level())
	ring.INTT(phase, phase)
	ring.MulScalar(phase, client.given.PlainModulus, phase)
	coefficients := make([]*big.Int, ring.N())
	for i := range coefficients {
		coefficients[i] = new(big.Int)
	}
	ring.PolyToBigintCentered(phase, 1, coefficients)
	largest := big.NewInt(1)
	for _, coefficient := range coefficients {
		if coefficient.CmpAbs(largest) > 0 {
			largest.Abs(coefficient)
		}
	}
	return log2(ring.Modulus()) - 1 - log2(largest)
}

// log2 takes integers beyond the range of a float64.
func log2(value *big.Int) float64 {
	mantissa := new(big.Float)
	exponent := new(big.Float).SetInt(value).MantExp(mantissa)
	fraction, _ := mantissa.Float64()
	return float64(exponent) + math.Log2(fraction)
}

// isSpent says whether the noise can be seen to have reached the message, which in CKKS it cannot. Noise that has
// overflowed wraps around, and so measures as a budget just above 0. Every plan leaves 2 bits.
func (client *Client) isSpent(ciphertext *rlwe.Ciphertext) bool {
	return client.integers != nil && client.noiseBudget(ciphertext) < 1
}
