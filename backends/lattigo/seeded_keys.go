package main

import (
	"errors"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
)

// ternaryOf gives a secret's coefficients plus one, so that each is 0, 1 or 2.
func ternaryOf(parameters rlwe.Parameters, secret *rlwe.SecretKey) []uint64 {
	lowest := parameters.RingQ().AtLevel(0)
	coefficients := lowest.NewPoly()
	lowest.INTT(secret.Value.Q, coefficients)
	lowest.IMForm(coefficients, coefficients)
	lowest.AddScalar(coefficients, 1, coefficients)
	return coefficients.Coeffs[0]
}

// secretFrom is the inverse of ternaryOf, under any primes.
func secretFrom(parameters rlwe.Parameters, ternary []uint64) *rlwe.SecretKey {
	secret, whole := rlwe.NewSecretKey(parameters), wholeChain(parameters)
	rows := whole.rows(secret.Value)
	for i, prime := range whole.primes() {
		for j, coefficient := range ternary {
			rows[i][j] = (coefficient + prime - 1) % prime
		}
	}
	whole.ringQP().NTT(secret.Value, secret.Value)
	whole.ringQP().MForm(secret.Value, secret.Value)
	return secret
}

// seededKeyMaker makes evaluation keys one at a time, so that none need stay in memory. Those of a bootstrap are the
// same as Lattigo's GenEvaluationKeys makes.
type seededKeyMaker struct {
	secret *rlwe.SecretKey
	// extended is the same secret under the primes of the bootstrap.
	extended, ephemeral *rlwe.SecretKey
	// lowest has the only two primes under which anything may be encrypted with the sparse, ephemeral secret.
	lowest *rlwe.KeyGenerator
}

func (client *Client) newSeededKeyMaker() seededKeyMaker {
	maker := seededKeyMaker{secret: client.secret}
	if client.refreshing == nil {
		return maker
	}
	parameters := client.refreshing.parameters
	chain := parameters.BootstrappingParameters
	if chain.N() != client.ring.N() || chain.RingType() != client.ring.RingType() {
		check(errors.New("seeded keys need a bootstrap in the circuit's own ring"))
	}
	maker.extended = secretFrom(chain.Parameters, ternaryOf(client.ring, client.secret))
	maker.lowest = rlwe.NewKeyGenerator(
		must(rlwe.NewParametersFromLiteral(rlwe.ParametersLiteral{LogN: chain.LogN(), Q: chain.Q()[:1], P: chain.P()[:1]})))
	maker.ephemeral = maker.lowest.GenSecretKeyWithHammingWeightNew(parameters.EphemeralSecretWeight)
	return maker
}

// make returns a key, and the seed of its masks.
func (maker seededKeyMaker) make(wanted wantedKey) (*rlwe.EvaluationKey, maskSeed) {
	key, under := maker.makeUnseeded(wanted)
	seed := newSeed()
	next := byAES(seed, wanted.shape)
	for _, digit := range key.Value {
		remask(wanted.shape, under, digit[0][0], digit[0][1], next)
	}
	return key, seed
}

// makeUnseeded returns a key, and the secret under which its digits are encrypted.
func (maker seededKeyMaker) makeUnseeded(wanted wantedKey) (*rlwe.EvaluationKey, *rlwe.SecretKey) {
	generator, levels, secret := rlwe.NewKeyGenerator(wanted.ring), wanted.levels(), maker.extended
	if wanted.kind == ownRelinearisation || wanted.kind == ownRotation {
		secret = maker.secret
	}
	switch wanted.kind {
	case toEphemeralSecret:
		return maker.lowest.GenEvaluationKeyNew(secret, maker.ephemeral, levels), maker.ephemeral
	case fromEphemeralSecret:
		return generator.GenEvaluationKeyNew(maker.ephemeral, secret, levels), secret
	case ownRelinearisation, bootstrapRelinearisation:
		return &generator.GenRelinearizationKeyNew(secret, levels).EvaluationKey, secret
	default:
		// Lattigo switches the key first and rotates afterwards, so the key leads to the secret rotated backwards.
		rotated := &rlwe.SecretKey{Value: wanted.ringQP().NewPoly()}
		wanted.ringQP().AutomorphismNTT(secret.Value, wanted.ring.ModInvGaloisElement(wanted.element), rotated.Value)
		return &generator.GenGaloisKeyNew(wanted.element, secret, levels).EvaluationKey, rotated
	}
}

func (shape shape) levels() rlwe.EvaluationKeyParameters {
	return rlwe.EvaluationKeyParameters{LevelQ: &shape.levelQ, LevelP: &shape.levelP}
}
