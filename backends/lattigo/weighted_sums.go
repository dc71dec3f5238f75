// In CKKS, a sum of products by public vectors is made in one pass. A rotation that only feeds such sums keeps the
// special prime, which is then divided out once for each sum. This is the double hoisting of Lattigo's linear transforms.
package main

import (
	"slices"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring/ringqp"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"
)

// mostTerms bounds how many ciphertexts one sum keeps alive, and how much work it withholds from other threads.
const mostTerms = 128

// role is the part that an operation takes in a weighted sum.
type role struct {
	// terms is 0 for an operation that is no product by a vector, and no sum with such a product.
	terms int
	// A deferred operation leaves its work to the sum that uses it.
	isDeferred bool
	// A held result is read after its user has finished, and so may not be overwritten.
	isHeld     bool
	isExtended bool
}

// term is a ciphertext times a weight, in Montgomery form. The weight is nil for a ciphertext that is only added.
type term struct {
	wire
	weight func() ringqp.Poly
}

func (executor *Executor) findRoles() []role {
	operations := executor.Operations
	roles := make([]role, len(operations))
	if executor.evaluator.reals == nil {
		return roles
	}
	lastBarrier := -1
	for i, operation := range operations {
		switch operation.Op {
		case "barrier":
			lastBarrier = i
		case "multiply_plain":
			if !executor.Constants[operation.With].uniform() {
				roles[i].terms = 1
			}
		case "add":
			for _, arg := range operation.Args {
				own := &roles[arg]
				own.isDeferred = own.isDeferred || own.terms > 0 && own.terms < mostTerms/2 && arg > lastBarrier &&
					len(executor.users[arg]) == 1 && !executor.isOutput[arg]
			}
			if a, b := roles[operation.Args[0]], roles[operation.Args[1]]; a.isDeferred || b.isDeferred {
				roles[i].terms = a.pending() + b.pending()
			}
		}
	}
	for i, operation := range operations {
		for _, arg := range operation.Args {
			roles[arg].isHeld = roles[arg].isHeld || roles[i].isDeferred
		}
	}
	executor.chooseExtended(roles)
	return roles
}

// pending returns the number of terms that an operation brings to a sum.
func (role role) pending() int {
	if role.isDeferred {
		return role.terms
	}
	return 1
}

// chooseExtended keeps the special prime where the rotation saves more divisions than its share of those it causes.
func (executor *Executor) chooseExtended(roles []role) {
	sumOf := func(index int) int {
		for roles[index].isDeferred {
			index = executor.users[index][0]
		}
		return index
	}
	isNoProduct := func(user int) bool { return executor.Operations[user].Op != "multiply_plain" || roles[user].terms == 0 }
	var candidates []int
	sharers := map[int]int{}
	for i, operation := range executor.Operations {
		if operation.Op != "rotate" || executor.isOutput[i] || executor.rotations[operation.Args[0]] < 2 ||
			slices.ContainsFunc(executor.users[i], isNoProduct) {
			continue
		}
		candidates = append(candidates, i)
		for _, user := range executor.users[i] {
			sharers[sumOf(user)]++
		}
	}
	for _, i := range candidates {
		divisions := 0.0
		for _, user := range executor.users[i] {
			divisions += 1 / float64(sharers[sumOf(user)])
		}
		roles[i].isExtended = divisions < 0.9
	}
}

func (evaluator *Evaluator) weight(values Pattern, from, to Position, isExtended bool) ringqp.Poly {
	plaintext := ckks.NewPlaintext(evaluator.real, to.Level)
	plaintext.Scale, plaintext.IsMontgomery = evaluator.scale(to.Scale).Div(evaluator.scale(from.Scale)), true
	weight := ringqp.Poly{Q: plaintext.Value}
	if isExtended {
		weight.P = evaluator.ring.RingP().NewPoly()
	}
	check(evaluator.reals.Embed(values.reals(evaluator.real.MaxSlots()), plaintext.MetaData, weight))
	return weight
}

func (evaluator *Evaluator) blankExtended(like *rlwe.MetaData, level int) *extended {
	out := rlwe.NewElementExtended(evaluator.ring, 1, level, evaluator.ring.MaxLevelP())
	*out.MetaData = *like
	return out
}

func (evaluator *Evaluator) rotateExtended(a *Ciphertext, digits []ringqp.Poly, steps int64) *extended {
	out := evaluator.blankExtended(a.MetaData, a.Level())
	check(evaluator.lattigo.AutomorphismHoistedLazy(a.Level(), a, digits, evaluator.automorphism(int(steps)), out))
	return out
}

func (evaluator *Evaluator) weightedSum(terms []term, to Position) *Ciphertext {
	degree := 1
	var wide *extended
	out := ckks.NewCiphertext(evaluator.real, degree, to.Level)
	out.Scale = evaluator.scale(to.Scale)
	ringQP := evaluator.ring.RingQP().AtLevel(to.Level, evaluator.ring.MaxLevelP())
	for _, term := range terms {
		if term.extended == nil {
			degree = max(degree, term.ciphertext.Degree())
			continue
		}
		if wide == nil {
			wide = evaluator.blankExtended(out.MetaData, to.Level)
		}
		weight := term.weight()
		for i, part := range term.extended.Value {
			ringQP.MulCoeffsMontgomeryThenAdd(part, weight, wide.Value[i])
		}
	}
	if wide != nil {
		evaluator.lattigo.ModDown(to.Level, evaluator.ring.MaxLevelP(), wide, out)
	}
	out.Resize(degree, to.Level)
	for _, term := range terms {
		switch {
		case term.extended != nil:
		case term.weight == nil:
			for i, part := range term.ciphertext.Value {
				ringQP.RingQ.Add(out.Value[i], part, out.Value[i])
			}
		default:
			weight := term.weight().Q
			for i, part := range term.ciphertext.Value {
				ringQP.RingQ.MulCoeffsMontgomeryThenAdd(part, weight, out.Value[i])
			}
		}
	}
	return out
}
