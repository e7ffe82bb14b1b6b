package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxPrices      = 10_000
	maxPricedUnits = 16
	// costUnit is the name under which a price weighs the check's cost.
	costUnit = "cost"
	// Overflow stands for any charge that is too large to count.
	Overflow = algorithm.MaxAmount + 1
)

// Weights are a price: what one of each unit costs.
type Weights map[string]wire.Count

// Of is the charge for a cost and some units, or Overflow. A unit that is missing counts as 0.
func (w Weights) Of(cost int64, units map[string]int64) (sum int64) {
	for name, weight := range w {
		amount := units[name]
		if name == costUnit {
			amount = cost
		}
		if weight > 0 && amount > (algorithm.MaxAmount-sum)/int64(weight) {
			return Overflow
		}
		sum += int64(weight) * amount
	}
	return sum
}

// KnownFrom reports whether a check gives every amount that has a price.
func (w Weights) KnownFrom(units map[string]int64) bool {
	for name, weight := range w {
		if _, given := units[name]; !given && name != costUnit && weight > 0 {
			return false
		}
	}
	return true
}

// free tells a price of nothing from a check whose amounts are not known yet.
func (w Weights) free() bool {
	for _, weight := range w {
		if weight > 0 {
			return false
		}
	}
	return w != nil
}

func (w Weights) validate() error {
	if len(w) == 0 || len(w) > maxPricedUnits {
		return invalid("per", `must give a weight to 1 to %d units, such as {"cost": 5}`, maxPricedUnits)
	}
	for _, name := range slices.Sorted(maps.Keys(w)) {
		if !validLabel(name) {
			return within(badValue(name, "must be a name of up to 128 characters"), "per")
		}
		if err := between(name, new(w[name]), 0, algorithm.MaxAmount); err != nil {
			return within(err, "per")
		}
	}
	return nil
}

func (r *rule) compilePrices(spec *RuleSpec) error {
	matches := make([]*match, len(spec.Price))
	for i, price := range spec.Price {
		m, err := compileMatch(cmp.Or(price.Match, &Match{}))
		if err = cmp.Or(within(err, "match"), price.Per.validate()); err != nil {
			return withinItem(err, "price", i)
		}
		if r.fold {
			m.addFoldedValues()
		}
		matches[i], r.prices = m, append(r.prices, price.Per)
	}
	r.priceMatches = newMatchList(matches)
	return nil
}

// priceOf is nil if no price fits. Of a path that apps read in several ways, it takes the dearest reading.
func (r *rule) priceOf(request *Request, subject binding) (dearest Weights) {
	highest := int64(-1)
	subject.inAnyReading(func(reading binding) bool {
		if reading.reading != subject.reading {
			reading.patterns = [3]*pattern{}
		}
		var price Weights
		cost, _ := r.costOf(request, nil)
		if i, ok := r.priceMatches.first(reading, func(int) bool { return true }); ok {
			price, cost = r.prices[i], r.prices[i].Of(request.Cost, request.Units)
		}
		if cost > highest {
			dearest, highest = price, cost
		}
		return false
	})
	return dearest
}
