package planimport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// mergeAlike makes room in a plan that has too many rules. A hundred rules for one user each, alike but for their limits, decide
// as one rule by user with overrides does.
func (d *draft) mergeAlike() {
	var fields []string
	for _, r := range d.rules {
		for _, c := range r.match.conditions {
			fields = append(fields, c.field)
		}
	}
	for _, field := range distinct(fields) {
		if len(d.rules) > plan.MaxRules && d.spend(len(d.rules)*stepsToKeep) {
			d.mergeBy(field)
		}
	}
}

func (d *draft) mergeBy(field string) {
	var groups [][]rule
	position, taken := map[string]int{}, map[[2]string]bool{}
	for _, r := range d.rules {
		shape, value, ok := d.shapeApartFrom(r, field)
		i, known := position[shape]
		switch {
		case !ok || taken[[2]string{shape, value}]:
			groups = append(groups, []rule{r})
			continue
		case known:
			groups[i] = append(groups[i], r)
		default:
			position[shape], groups = len(groups), append(groups, []rule{r})
		}
		taken[[2]string{shape, value}] = true
	}
	d.rules = nil
	for _, group := range groups {
		d.rules = append(d.rules, merged(group, field))
	}
}

// shapeApartFrom describes all of a rule but its limit and the one value that it has for the field.
func (d *draft) shapeApartFrom(r rule, field string) (shape, value string, ok bool) {
	c, has := r.match.on(field)
	single := has && len(c.values) == 1 && (c.test == equals || c.test == fitsPattern && isLiteral(c.values[0]))
	if !single || r.spec.Limit == nil || r.count != nil || r.prices != nil || r.overrides != nil || !d.spendOn(r.regions(), stepsToKeep) {
		return "", "", false
	}
	if value = c.values[0]; field == fieldEndpoint {
		value = plan.ParseEndpoint(value).String()
	}
	r.match, r.spec.Limit, r.spec.Burst = r.match.without(func(c condition) bool { return c.field == field }), nil, nil
	text, err := wire.Encode(r.written(""))
	return string(text), value, d.spend(stepsToKeep+len(text)) && err == nil
}

func merged(group []rule, field string) rule {
	all := group[0]
	if len(group) == 1 {
		return all
	}
	c, _ := all.match.on(field)
	c.values = nil
	all.match = all.match.without(func(c condition) bool { return c.field == field })
	for _, r := range group {
		own, _ := r.match.on(field)
		c.values, all.match.caveats = append(c.values, own.values...), append(all.match.caveats, r.match.caveats...)
		if *r.spec.Limit != *all.spec.Limit || !sameCount(r.spec.Burst, all.spec.Burst) {
			all.overrides = append(all.overrides, override{where(field, own.test, own.values...), plan.Allowance{Limit: r.spec.Limit, Burst: r.spec.Burst}})
		}
	}
	all.match.conditions = append(all.match.conditions, c)
	all.spec.By = distinct(append(slices.Clone(all.spec.By), field))
	all.title = fmt.Sprintf("each %s %s %s", strings.TrimPrefix(field, attrPrefix), all.spec.Algorithm, all.spec.Period)
	return all
}

func sameCount(a, b *wire.Count) bool { return a == b || a != nil && b != nil && *a == *b }
