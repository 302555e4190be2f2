package compare

import (
	"math"
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A claim is something to show about the candidate. Its evidence has a log likelihood ratio for each bet, in order,
// so the bets are part of the stored format.
type claim struct {
	// limit is what the bets are against: a ratio of the two error rates, or, if absolute, the candidate's rate.
	limit    float64
	absolute bool
	bets     []bet
	// enough is log(1/alpha).
	enough float64
}

// A bet is on one value of the ratio or rate. The weights of a claim's bets add up to 1.
type bet struct {
	on, weight float64
	// most is the highest log likelihood ratio that one error or request can bring.
	most float64
}

func worseClaim(alpha float64) claim {
	return ratioClaim(1, alpha, []bet{
		{on: 1.25, weight: 0.15}, {on: 1.5, weight: 0.15}, {on: 2, weight: 0.25},
		{on: 4, weight: 0.15}, {on: 16, weight: 0.15}, {on: 128, weight: 0.15},
	})
}

// withinMarginClaim stakes most on an equal candidate, as most candidates are.
func withinMarginClaim(margin, alpha float64) claim {
	return ratioClaim(1+margin, alpha, []bet{
		{on: math.Sqrt(1 + margin), weight: 0.15}, {on: 1, weight: 0.6},
		{on: 0.5, weight: 0.15}, {on: 0.1, weight: 0.1},
	})
}

func ratioClaim(limit, alpha float64, bets []bet) claim {
	for i, b := range bets {
		bets[i].most = math.Abs(math.Log(b.on / limit))
	}
	return claim{limit: limit, bets: bets, enough: -math.Log(alpha)}
}

func negligibleClaim(rate, alpha float64) claim {
	var bets []bet
	for _, b := range []bet{{on: 0.5, weight: 0.2}, {on: 0.2, weight: 0.2}, {on: 0.01, weight: 0.6}} {
		b.most = math.Log1p(-b.on*rate) - math.Log1p(-rate)
		b.on *= rate
		bets = append(bets, b)
	}
	return claim{limit: rate, absolute: true, bets: bets, enough: -math.Log(alpha)}
}

// gain is the log likelihood ratio of a batch, for a bet against the limit.
//
// For a ratio r and the candidate's share s of the requests, an error falls on the candidate with the chance
// rs/(1-s+rs), whatever the base rate. That is exact for Poisson counts, and safe for binomial ones at any rate: each
// error multiplies the stake by a factor f, and (1+p(f-1))^n is at most exp(np(f-1)).
func (c claim) gain(b bet, batch v1.Tallies) float64 {
	onCandidate, onBaseline := float64(batch.Candidate.Errors), float64(batch.Baseline.Errors)
	if c.absolute {
		good := float64(max(0, batch.Candidate.Requests-batch.Candidate.Errors))
		// Not the logarithm of the quotient alone: the bet may have underflowed to 0.
		return good*b.most + onCandidate*math.Log(max(b.on/c.limit, math.SmallestNonzeroFloat64))
	}
	share := 0.5
	total := batch.Candidate.Requests + batch.Baseline.Requests
	if total > 0 {
		share = float64(batch.Candidate.Requests) / float64(total)
	}
	atLimit := 1 - share + c.limit*share
	atBet := 1 - share + b.on*share
	return onCandidate*math.Log(b.on*atLimit/(c.limit*atBet)) + onBaseline*math.Log(atLimit/atBet)
}

// shown reports whether the weighted mean of the likelihood ratios has reached 1/alpha.
func (c claim) shown(evidence []float64) bool {
	if len(evidence) == 0 || slices.Max(evidence) < c.enough {
		return false
	}
	var mean float64
	for i, b := range c.bets {
		mean += b.weight * math.Exp(evidence[i]-c.enough)
	}
	return mean >= 1
}

// weigh adds a batch to the evidence. A claim that is shown stays so.
//
// A doubtful batch can only cost. To drop it would not be safe, as its errors may be what makes it doubtful.
func (c claim) weigh(evidence []float64, batch v1.Tallies, doubtful bool) {
	if c.shown(evidence) {
		return
	}
	for i, b := range c.bets {
		gain := c.gain(b, batch)
		if gain < 0 || !doubtful {
			evidence[i] += gain
		}
	}
}

// couldHave reports whether so many errors or requests in the claim's favour can have brought this evidence.
func (c claim) couldHave(evidence []float64, inFavour int64) bool {
	const rounding = 1e-6
	return slices.EqualFunc(evidence, c.bets, func(x float64, b bet) bool {
		return x >= -math.MaxFloat64 && x <= (float64(inFavour)*b.most+rounding)*(1+rounding)
	})
}

// reserve is the part of the stake on "worse" that is still held back after the errors seen. Staking it bit by bit
// catches a candidate that turns bad late, when the first bets are long lost. The whole stake is still 1.
func reserve(seen v1.Tallies) float64 {
	const atFirst, halvedAfter = 0.1, 100
	return atFirst * halvedAfter / (halvedAfter + float64(seen.Baseline.Errors) + float64(seen.Candidate.Errors))
}

// restake adds to the stake of each bet, unless the claim is shown.
func (c claim) restake(evidence []float64, amount float64) {
	if amount <= 0 || c.shown(evidence) {
		return
	}
	for i, x := range evidence {
		evidence[i] = math.Log(math.Exp(x) + amount)
	}
}
