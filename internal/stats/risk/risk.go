// Package risk accounts for the chance that an answer is wrong.
//
// A query is given one Risk, which is one minus its confidence. A Risk can only be split, never made
// larger, and each claim of the answer is tested at a part of it. By the union bound, all the claims
// then hold at once with the query's confidence.
package risk

import (
	"math"
	"sync"
)

// A Risk is a chance of being wrong that may be taken. The zero value allows none.
type Risk struct {
	chance float64
	audit  *Audit
}

// Of is the risk that a confidence leaves.
func Of(confidence float64) Risk { return Risk{chance: 1 - confidence} }

// Split divides the risk in proportion to some weights, which must depend on no sampled row.
func (r Risk) Split(weights ...float64) []Risk {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	parts := make([]Risk, len(weights))
	for i, weight := range weights {
		parts[i] = r.Part(weight, total)
	}
	return parts
}

// Each is one of n equal parts.
func (r Risk) Each(n int) Risk { return r.Part(1, float64(n)) }

// Part is the part of one claimant, where the weights of them all add up to at most total.
func (r Risk) Part(weight, total float64) Risk {
	if weight < total {
		r.chance *= max(0, weight) / total
	}
	return r
}

// Chance is the risk as a probability.
func (r Risk) Chance() float64 { return r.chance }

// Nats is the evidence that a claim needs at this risk: ln(1/α).
func (r Risk) Nats() float64 { return -math.Log(r.chance) }

// An Audit adds up what the parts of one Risk are spent on. It is safe for concurrent use.
type Audit struct {
	mu     sync.Mutex
	claims map[any]float64
}

// Audited is Of, with an Audit of it.
func Audited(confidence float64) (Risk, *Audit) {
	audit := &Audit{claims: map[any]float64{}}
	return Risk{1 - confidence, audit}, audit
}

// Watched reports whether Spend has any effect, so that a hot loop need not name its claims.
func (r Risk) Watched() bool { return r.audit != nil }

// Spend records that a claim, named by any comparable value, is tested at this risk. A confidence
// sequence holds at every look at once, so testing a claim again costs nothing more.
func (r Risk) Spend(claim any) {
	if r.audit == nil {
		return
	}
	r.audit.mu.Lock()
	defer r.audit.mu.Unlock()
	r.audit.claims[claim] = max(r.audit.claims[claim], r.chance)
}

// Spent is the sum of the risks of all the claims so far.
func (a *Audit) Spent() (total float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, chance := range a.claims {
		total += chance
	}
	return total
}
