package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
)

// keyShape is the shape that the parameters require of a key. Lattigo indexes a loaded key without checking its shape.
type keyShape struct {
	ring           rlwe.Parameters
	levelQ, levelP int
}

func wholeChain(parameters rlwe.Parameters) keyShape {
	return keyShape{parameters, parameters.MaxLevelQ(), parameters.MaxLevelP()}
}

// hasResidues says whether a polynomial has all its coefficients for each prime. A key does not name its primes, but a
// coefficient that is too large shows that it was made with others.
func (shape keyShape) hasResidues(polynomial ring.Poly, primes []uint64) bool {
	return slices.EqualFunc(polynomial.Coeffs, primes, func(row []uint64, prime uint64) bool {
		return len(row) == shape.ring.N() && slices.Max(row) < prime
	})
}

func (shape keyShape) holds(polynomial ringqp.Poly) bool {
	return shape.hasResidues(polynomial.Q, shape.ring.Q()[:shape.levelQ+1]) &&
		shape.hasResidues(polynomial.P, shape.ring.P()[:shape.levelP+1])
}

func (shape keyShape) check(name string, key *rlwe.EvaluationKey) error {
	if key == nil {
		return fmt.Errorf("%s is missing", name)
	}
	isMisshapen := func(digit []rlwe.VectorQP) bool {
		return len(digit) != 1 || len(digit[0]) != 2 || !shape.holds(digit[0][0]) || !shape.holds(digit[0][1])
	}
	digits := shape.ring.BaseRNSDecompositionVectorSize(shape.levelQ, shape.levelP)
	if key.BaseTwoDecomposition != 0 || len(key.Value) != digits || slices.ContainsFunc(key.Value, isMisshapen) {
		return fmt.Errorf("%s has other parameters", name)
	}
	return nil
}

func (shape keyShape) checkRelinearisation(name string, keys *rlwe.MemEvaluationKeySet) error {
	if keys.RelinearizationKey == nil {
		return shape.check(name, nil)
	}
	return shape.check(name, &keys.RelinearizationKey.EvaluationKey)
}

func (shape keyShape) checkRotation(name string, keys *rlwe.MemEvaluationKeySet, element uint64) error {
	if key := keys.GaloisKeys[element]; key != nil {
		return shape.check(name, &key.EvaluationKey)
	}
	return shape.check(name, nil)
}

// checkKeys names the first evaluation key that the parameters call for, and that is missing or has another shape.
func (scheme *Scheme) checkKeys() (fault error) {
	shape := keyShape{scheme.ring, len(scheme.given.Primes) - 1, scheme.ring.MaxLevelP()}
	if scheme.given.RelinearisationKey {
		fault = shape.checkRelinearisation("the relinearisation key", scheme.keys)
	}
	for _, steps := range scheme.given.RotationKeys {
		name := fmt.Sprintf("the key for a rotation by %d", steps)
		fault = cmp.Or(fault, shape.checkRotation(name, scheme.keys, scheme.ring.GaloisElement(steps)))
	}
	if scheme.refreshing != nil {
		fault = cmp.Or(fault, scheme.refreshing.checkKeys())
	}
	return fault
}

func (refreshing *Refreshing) checkKeys() error {
	chain, keys := refreshing.parameters.BootstrappingParameters, refreshing.keys
	if keys.MemEvaluationKeySet == nil {
		return errors.New("the bootstrapping key is missing")
	}
	// The switch to the ephemeral secret takes place at the lowest level.
	shape, lowest := wholeChain(chain.Parameters), keyShape{chain.Parameters, 0, 0}
	fault := cmp.Or(
		lowest.check("the bootstrapping key", keys.EvkDenseToSparse),
		shape.check("the bootstrapping key", keys.EvkSparseToDense),
		shape.checkRelinearisation("the relinearisation key of the bootstrap", keys.MemEvaluationKeySet))
	for _, element := range refreshing.parameters.GaloisElements(chain) {
		fault = cmp.Or(fault, shape.checkRotation("a rotation key of the bootstrap", keys.MemEvaluationKeySet, element))
	}
	return fault
}
