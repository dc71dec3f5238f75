package main

import (
	"fmt"
	"slices"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
)

// shape gives the ring and the primes of a polynomial. Lattigo indexes a loaded key without checking its shape.
type shape struct {
	ring           rlwe.Parameters
	levelQ, levelP int
}

func wholeChain(parameters rlwe.Parameters) shape {
	return shape{parameters, parameters.MaxLevelQ(), parameters.MaxLevelP()}
}

func (shape shape) ringQP() ringqp.Ring {
	return shape.ring.RingQP().AtLevel(shape.levelQ, shape.levelP)
}

func (shape shape) primes() []uint64 {
	return slices.Concat(shape.ring.Q()[:shape.levelQ+1], shape.ring.P()[:shape.levelP+1])
}

// rows gives a polynomial's residues in the order of the primes.
func (shape shape) rows(polynomial ringqp.Poly) [][]uint64 {
	return slices.Concat(polynomial.Q.Coeffs, polynomial.P.Coeffs)
}

// memory gives the bytes that one polynomial takes when it is unpacked.
func (shape shape) memory() int {
	return (shape.levelQ + shape.levelP + 2) * shape.ring.N() * wordBytes
}

// digits gives the number of encryptions in an evaluation key.
func (shape shape) digits() int {
	return shape.ring.BaseRNSDecompositionVectorSize(shape.levelQ, shape.levelP)
}

// holds says whether a polynomial has all its coefficients for each prime. A key of format 1 does not name its primes,
// but a coefficient that is too large shows that it was made with others.
func (shape shape) holds(polynomial ringqp.Poly) bool {
	fits := func(row []uint64, prime uint64) bool { return len(row) == shape.ring.N() && slices.Max(row) < prime }
	return polynomial.LevelQ() == shape.levelQ && slices.EqualFunc(shape.rows(polynomial), shape.primes(), fits)
}

// keyKind says what an evaluation key is for. Files of format 2 hold these numbers.
type keyKind uint64

const (
	ownRelinearisation keyKind = iota
	ownRotation
	toEphemeralSecret
	fromEphemeralSecret
	bootstrapRelinearisation
	bootstrapRotation
)

// wantedKey is an evaluation key that the parameters call for. Only a rotation has a Galois element.
type wantedKey struct {
	shape
	name    string
	kind    keyKind
	element uint64
}

func (scheme *Scheme) wantedKeys() (keys []wantedKey) {
	own := shape{scheme.ring, scheme.topLevel(), scheme.ring.MaxLevelP()}
	if scheme.given.RelinearisationKey {
		keys = append(keys, wantedKey{own, "the relinearisation key", ownRelinearisation, 0})
	}
	for _, steps := range scheme.given.RotationKeys {
		name := fmt.Sprintf("the key for a rotation by %d", steps)
		keys = append(keys, wantedKey{own, name, ownRotation, scheme.automorphism(steps)})
	}
	if scheme.refreshing == nil {
		return keys
	}
	chain := scheme.refreshing.parameters.BootstrappingParameters
	// The switch to the ephemeral secret takes place at the lowest level.
	whole, lowest := wholeChain(chain.Parameters), shape{chain.Parameters, 0, 0}
	keys = append(keys,
		wantedKey{lowest, "the bootstrapping key", toEphemeralSecret, 0},
		wantedKey{whole, "the bootstrapping key", fromEphemeralSecret, 0},
		wantedKey{whole, "the relinearisation key of the bootstrap", bootstrapRelinearisation, 0})
	for _, element := range scheme.refreshing.parameters.GaloisElements(chain) {
		keys = append(keys, wantedKey{whole, "a rotation key of the bootstrap", bootstrapRotation, element})
	}
	return keys
}

// highestRotations gives, by Galois element, the highest level at which a circuit rotates.
func (scheme *Scheme) highestRotations(circuit Circuit) map[uint64]int {
	levels := map[uint64]int{}
	for _, operation := range circuit.Operations {
		if operation.Op == "rotate" {
			element := scheme.automorphism(int(operation.With))
			levels[element] = max(levels[element], operation.Level)
		}
	}
	return levels
}

func (scheme *Scheme) keySet(kind keyKind) *rlwe.MemEvaluationKeySet {
	if kind == ownRelinearisation || kind == ownRotation {
		return scheme.keys
	}
	return scheme.refreshing.keys.MemEvaluationKeySet
}

// findKey returns nil for a key that is missing.
func (scheme *Scheme) findKey(wanted wantedKey) *rlwe.EvaluationKey {
	set := scheme.keySet(wanted.kind)
	if set == nil {
		return nil
	}
	switch wanted.kind {
	case toEphemeralSecret:
		return scheme.refreshing.keys.EvkDenseToSparse
	case fromEphemeralSecret:
		return scheme.refreshing.keys.EvkSparseToDense
	case ownRelinearisation, bootstrapRelinearisation:
		if key := set.RelinearizationKey; key != nil {
			return &key.EvaluationKey
		}
	case ownRotation, bootstrapRotation:
		if key := set.GaloisKeys[wanted.element]; key != nil {
			return &key.EvaluationKey
		}
	}
	return nil
}

func (scheme *Scheme) storeKey(wanted wantedKey, key *rlwe.EvaluationKey) {
	switch set := scheme.keySet(wanted.kind); wanted.kind {
	case toEphemeralSecret:
		scheme.refreshing.keys.EvkDenseToSparse = key
	case fromEphemeralSecret:
		scheme.refreshing.keys.EvkSparseToDense = key
	case ownRelinearisation, bootstrapRelinearisation:
		set.RelinearizationKey = &rlwe.RelinearizationKey{EvaluationKey: *key}
	case ownRotation, bootstrapRotation:
		set.GaloisKeys[wanted.element] = &rlwe.GaloisKey{
			GaloisElement: wanted.element, NthRoot: wanted.ring.RingQ().NthRoot(), EvaluationKey: *key,
		}
	}
}

// checkKeys names the first evaluation key that the parameters call for, and that is missing or has another shape.
func (scheme *Scheme) checkKeys() error {
	for _, wanted := range scheme.wantedKeys() {
		key := scheme.findKey(wanted)
		if key == nil {
			return fmt.Errorf("%s is missing", wanted.name)
		}
		isMisshapen := func(digit []rlwe.VectorQP) bool {
			return len(digit) != 1 || len(digit[0]) != 2 || !wanted.holds(digit[0][0]) || !wanted.holds(digit[0][1])
		}
		if key.BaseTwoDecomposition != 0 || len(key.Value) != wanted.digits() || slices.ContainsFunc(key.Value, isMisshapen) {
			return fmt.Errorf("%s has other parameters", wanted.name)
		}
	}
	return nil
}
