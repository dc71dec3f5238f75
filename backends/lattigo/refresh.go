package main

import (
	"fmt"
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"

	"github.com/tuneinsight/lattigo/v6/utils"
)

// Refreshing is the public side of CKKS bootstrapping.
type Refreshing struct {
	parameters bootstrapping.Parameters
	keys       *bootstrapping.EvaluationKeys
}

// newRefreshing extends the planned primes by Lattigo's default bootstrapping circuit. The secret stays dense, and a
// short arcsine keeps a row of equal values, whose one coefficient is large, as accurate as any other.
func newRefreshing(scheme *Scheme) *Refreshing {
	parameters := must(bootstrapping.NewParametersFromLiteral(scheme.real, bootstrapping.ParametersLiteral{
		LogN:            utils.Pointy(scheme.ring.LogN()),
		LogSlots:        utils.Pointy(max(bits.Len(uint(scheme.given.RefreshSlots))-1, 3)),
		Xs:              scheme.ring.Xs(),
		LogMessageRatio: utils.Pointy(9),
		Mod1InvDegree:   utils.Pointy(3),
	}))
	if used := parameters.BootstrappingParameters.LogQP(); used > float64(scheme.given.LogQP) {
		check(fmt.Errorf("bootstrapping needs log2(QP) = %.0f, more than the plan's security allows", used))
	}
	return &Refreshing{parameters: parameters}
}

// refresh bootstraps a ciphertext that has one prime to the top level. Its contents (value times scale) must not exceed
// the default scale.
func (evaluator *Evaluator) refresh(a *Ciphertext, to Position, out *Ciphertext) {
	low := a.CopyNew()
	low.Scale = evaluator.real.DefaultScale()
	low.LogDimensions = evaluator.refreshing.parameters.LogMaxDimensions()
	*out = *must(evaluator.refresher.Bootstrap(low))
	out.Scale, out.LogDimensions = evaluator.scale(to.Scale), evaluator.real.LogMaxDimensions()
}
