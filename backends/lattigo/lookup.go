package main

import (
	"math"
	"math/big"
	"math/bits"
	"math/cmplx"
	"runtime/debug"
	"sync"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/circuits/ckks/dft"
	"github.com/tuneinsight/lattigo/v6/circuits/ckks/mod1"
	"github.com/tuneinsight/lattigo/v6/circuits/ckks/polynomial"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/utils/bignum"
)

// The discrete bootstrap moves slots to coefficients, raises the modulus, moves them back, takes a complex exponential,
// and then evaluates a Hermite polynomial for each table. capabilities.json counts the levels that these steps take.
const (
	tableSize        = 16
	transformLevels  = 3
	leastLevelsAbove = 16
	// Under the ephemeral secret, raising the modulus adds fewer than mostWraps multiples of the old one.
	ephemeralWeight = 32
	mostWraps       = 16
	// The exponential is a polynomial of this degree, whose result is then squared this many times.
	exponentialDegree = 31
	squarings         = 3
)

// newLookingUp describes the discrete bootstrap, under the scheme's own chain of primes.
func newLookingUp(scheme *Scheme) *Refreshing {
	// The keys are most of the heap, and by default the garbage collector would let the heap double.
	debug.SetGCPercent(15)
	chain := scheme.real
	transform := func(kind dft.Type, level int) dft.MatrixLiteral {
		return dft.MatrixLiteral{
			Type: kind, LevelQ: level, LevelP: chain.MaxLevelP(), Levels: []int{1, 1, 1}, LogBSGSRatio: 1,
			LogSlots: max(bits.Len(uint(scheme.given.LookUp.Slots))-1, transformLevels),
		}
	}
	down, up := transform(dft.HomomorphicDecode, transformLevels), transform(dft.HomomorphicEncode, chain.MaxLevel())
	// This scaling makes one period of the table span exactly the one prime that is left.
	down.Scaling = big.NewFloat(float64(chain.Q()[0]) / chain.DefaultScale().Float64() / tableSize)
	up.Format = dft.SplitRealAndImag
	if len(scheme.given.LookUp.Primes) > leastLevelsAbove && up.LogSlots > transformLevels {
		// A spare level splits the costliest transform into four sparser ones, whose rotations are mostly hoisted.
		up.Levels, up.LogBSGSRatio = []int{1, 1, 1, 1}, 2
	}
	parameters := bootstrapping.Parameters{
		ResidualParameters: chain, BootstrappingParameters: chain, CircuitOrder: bootstrapping.Custom,
		SlotsToCoeffsParameters: down, CoeffsToSlotsParameters: up, EphemeralSecretWeight: ephemeralWeight,
		// Only the scale and the range of these parameters are used.
		Mod1ParametersLiteral: mod1.ParametersLiteral{
			LogScale: chain.LogDefaultScale(), Mod1Type: mod1.CosContinuous, K: mostWraps, Mod1Degree: 2,
		},
	}
	return &Refreshing{parameters: parameters}
}

func (evaluator *Evaluator) evaluate(a *Ciphertext, of bignum.Polynomial, scale rlwe.Scale) *Ciphertext {
	return must(polynomial.NewEvaluator(evaluator.real, evaluator.refresher.Evaluator).Evaluate(a, of, scale))
}

var exponential = sync.OnceValue(func() bignum.Polynomial {
	return bignum.ChebyshevApproximation(
		func(x complex128) complex128 { return cmplx.Exp(2i * math.Pi * mostWraps / (1 << squarings) * x) },
		bignum.Interval{Nodes: exponentialDegree, A: *bignum.NewFloat(-1, 128), B: *bignum.NewFloat(1, 128)})
})

// blindRotate maps each slot x to exp(2 pi i x / 16). Its operand must have the default scale, and be at the lowest
// level that digits use.
func (evaluator *Evaluator) blindRotate(a, out *Ciphertext) {
	steps, scale := evaluator.refresher, evaluator.real.DefaultScale()
	coefficients := must(steps.SlotsToCoeffs(a, nil))
	coefficients.Scale = scale
	turns := rlwe.NewCiphertext(evaluator.ring, 1, evaluator.real.MaxLevel())
	check(steps.DFTEvaluator.CoeffsToSlots(must(steps.ModUp(coefficients)), steps.C2SDFTMatrix, turns, nil))

	root := evaluator.evaluate(turns, exponential(), scale)
	for range squarings {
		check(steps.MulRelin(root, root, root))
		check(steps.Rescale(root, root))
	}
	*out = *root
}

// extract gives table[x] from exp(2 pi i x / 16). The polynomial is flat at each root of unity, so it squares the error.
func (evaluator *Evaluator) extract(a *Ciphertext, table []int, to Position, out *Ciphertext) {
	coefficients := make([]complex128, 2*tableSize)
	for k := range tableSize {
		var mean complex128
		for j, entry := range table {
			mean += cmplx.Rect(float64(entry)/tableSize, -2*math.Pi*float64(j*k%tableSize)/tableSize)
		}
		share := complex(float64(k)/tableSize, 0)
		coefficients[k], coefficients[k+tableSize] = mean*(1+share), -mean*share
	}
	*out = *evaluator.evaluate(a, bignum.NewPolynomial(bignum.Monomial, coefficients, nil), evaluator.scale(to.Scale))
	out.Resize(1, to.Level)
	out.Scale = evaluator.scale(to.Scale)
}
