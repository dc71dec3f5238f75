// Times Lattigo's own polynomial evaluator on a sigmoid. The arguments are the radius, the degree and the scale's bits.
// It prints the ring's degree, the seconds and the largest error.
package main

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/polynomial"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
	"github.com/tuneinsight/lattigo/v6/utils/bignum"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func main() {
	radius, degree, scale := must(strconv.ParseFloat(os.Args[1], 64)), must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	levels := bits.Len(uint(degree)) + 1
	logN := 12 + slices.IndexFunc([]int{106, 214, 430, 868}, func(secure int) bool { return (levels+2)*scale+6 <= secure })
	params := must(ckks.NewParametersFromLiteral(ckks.ParametersLiteral{
		LogN: logN, LogQ: append([]int{scale + 3}, slices.Repeat([]int{scale}, levels)...), LogP: []int{scale + 3}, LogDefaultScale: scale,
	}))
	generator, encoder := rlwe.NewKeyGenerator(params), ckks.NewEncoder(params)
	secret := generator.GenSecretKeyNew()
	evaluator := ckks.NewEvaluator(params, rlwe.NewMemEvaluationKeySet(generator.GenRelinearizationKeyNew(secret)))
	series := bignum.ChebyshevApproximation(sigmoid, bignum.Interval{A: *big.NewFloat(-radius), B: *big.NewFloat(radius), Nodes: degree})
	// A sigmoid less a half is odd, which lets Lattigo skip the even terms.
	series.IsEven, series.Coeffs[0] = false, bignum.ToComplex(0, 53)

	x := make([]float64, 2048)
	for i := range x {
		x[i] = radius * (2*float64(i)/float64(len(x)-1) - 1)
	}
	plaintext := ckks.NewPlaintext(params, params.MaxLevel())
	must(0, encoder.Encode(x, plaintext))
	input := must(rlwe.NewEncryptor(params, secret).EncryptNew(plaintext))
	var result *rlwe.Ciphertext
	var seconds []float64
	for range 5 {
		start := time.Now()
		scaled := must(evaluator.MulNew(input, 1/radius))
		must(0, evaluator.Rescale(scaled, scaled))
		result = must(polynomial.NewEvaluator(params, evaluator).Evaluate(scaled, polynomial.NewPolynomial(series), params.DefaultScale()))
		must(0, evaluator.Add(result, 0.5, result))
		seconds = append(seconds, time.Since(start).Seconds())
	}
	y, worst := make([]float64, params.MaxSlots()), 0.0
	must(0, encoder.Decode(rlwe.NewDecryptor(params, secret).DecryptNew(result), y))
	for i := range x {
		worst = max(worst, math.Abs(y[i]-sigmoid(x[i])))
	}
	fmt.Println(params.N(), slices.Sorted(slices.Values(seconds))[2], worst)
}
