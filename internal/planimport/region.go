package planimport

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// The fields of a check, as a rule's `by` names them.
const (
	fieldUser     = "user"
	fieldIP       = "ip"
	fieldMethod   = "method"
	fieldEndpoint = "endpoint"
	attrPrefix    = "attr."
)

// test is how a condition's values are compared with a field.
type test uint8

// Of two conditions on one field, what both hold for can be written with the earlier test.
const (
	equals test = iota
	startsWith
	fitsPattern
	inNetwork
	isPresent
	isAbsent
)

// condition holds if the field passes the test with any of the values.
type condition struct {
	field  string
	test   test
	values []string
}

// region is a set of checks: those for which all its conditions hold. It is a plan.Match that can be compared with others.
type region struct {
	// conditions has at most one for each field.
	conditions []condition
	// caveats become notes if the region ends up in the plan. A route that touches no limit thus makes no noise.
	caveats []Note
	// loose is the regular expression that the endpoint's patterns only come near, until sharpen has dealt with it.
	loose *pathRegex
}

var everything region

func where(field string, t test, values ...string) region {
	return region{conditions: []condition{{field, t, values}}}
}

func (r region) with(caveats ...Note) region {
	r.caveats = slices.Concat(r.caveats, caveats)
	return r
}

func (r region) on(field string) (condition, bool) {
	for _, c := range r.conditions {
		if c.field == field {
			return c, true
		}
	}
	return condition{}, false
}

func (r region) without(drop func(condition) bool) region {
	r.conditions = slices.DeleteFunc(slices.Clone(r.conditions), drop)
	return r
}

// intersect reports false if no check is in both.
func (d *draft) intersect(a, b region) (region, bool) {
	if !d.overlap(a, b) || !d.spend(stepsToKeep*(1+len(a.conditions)+len(b.conditions))+len(a.caveats)+len(b.caveats)) {
		return region{}, false
	}
	both := a.with(b.caveats...)
	both.conditions, both.loose = slices.Clone(a.conditions), cmp.Or(a.loose, b.loose)
	for _, c := range b.conditions {
		if i := slices.IndexFunc(both.conditions, func(own condition) bool { return own.field == c.field }); i >= 0 {
			both.conditions[i], _ = d.common(both.conditions[i], c)
		} else {
			both.conditions = append(both.conditions, c)
		}
	}
	return both, true
}

// intersectAll takes two unions of regions.
func (d *draft) intersectAll(as, bs []region) (all []region) {
	for _, a := range as {
		for i := 0; i < len(bs) && d.err == nil; i++ {
			if both, ok := d.intersect(a, bs[i]); ok {
				all = append(all, both)
			}
		}
	}
	return all
}

func (d *draft) overlap(a, b region) bool {
	return d.spend(1+len(a.conditions)*len(b.conditions)) && !slices.ContainsFunc(a.conditions, func(own condition) bool {
		other, shared := b.on(own.field)
		if shared {
			_, shared = d.common(own, other)
			return !shared
		}
		return false
	})
}

// covers reports whether every check in inner is in outer.
func (d *draft) covers(outer, inner region) bool {
	return d.spend(1+len(outer.conditions)*len(inner.conditions)) &&
		!slices.ContainsFunc(outer.conditions, func(c condition) bool { return !d.implies(inner, c) })
}

// implies reports whether a condition holds for every check in the region.
func (d *draft) implies(r region, c condition) bool {
	own, has := r.on(c.field)
	if !has {
		return false
	}
	both, ok := d.common(c, own)
	return ok && both.test == own.test && d.sameValues(distinct(slices.Concat(both.values, own.values)), both.values)
}

func (d *draft) sameValues(a, b []string) bool {
	return len(a) == len(b) && d.spend(len(a)) && (slices.Equal(a, b) || len(distinct(slices.Concat(a, b))) == len(a))
}

// common takes two conditions on one field.
func (d *draft) common(a, b condition) (condition, bool) {
	if a.test > b.test {
		a, b = b, a
	}
	if b.test >= isPresent {
		return a, b.test == isPresent || a.test == isAbsent
	}
	both := condition{field: a.field, test: a.test}
	for _, x := range a.values {
		for _, y := range b.values {
			if !d.spend(stepsToCompare[b.test] + (len(x)+len(y))/16) {
				return both, false
			}
			if value, ok := commonValue(a.test, b.test, x, y); ok && d.spend(stepsToKeep/4) {
				both.values = append(both.values, value)
			}
		}
	}
	both.values = distinct(both.values)
	return both, len(both.values) > 0
}

var stepsToCompare = [...]int{equals: 1, startsWith: 1, fitsPattern: 2, inNetwork: 4}

func commonValue(testOfX, testOfY test, x, y string) (string, bool) {
	switch {
	case testOfY == fitsPattern:
		return commonPattern(x, y)
	case testOfY == inNetwork:
		a, b := netip.MustParsePrefix(x), netip.MustParsePrefix(y)
		if a.Bits() > b.Bits() {
			y = x
		}
		return y, a.Overlaps(b)
	case testOfX == startsWith && strings.HasPrefix(y, x):
		return y, true
	}
	return x, x == y || testOfY == startsWith && strings.HasPrefix(x, y)
}

// union reports false unless the two differ only in the values of one field, as one match can then say both.
func (d *draft) union(a, b region) (region, bool) {
	if len(a.conditions) != len(b.conditions) || !d.spend(1+len(a.conditions)*len(b.conditions)) {
		return a, false
	}
	differing := -1
	for i, own := range a.conditions {
		other, has := b.on(own.field)
		if !has || other.test != own.test {
			return a, false
		}
		if !d.sameValues(own.values, other.values) {
			if differing >= 0 {
				return a, false
			}
			differing = i
		}
	}
	return d.hull(a, b), true
}

// hull is a region that covers both.
func (d *draft) hull(a, b region) region {
	around := region{caveats: slices.Concat(a.caveats, b.caveats)}
	for _, own := range a.conditions {
		if other, has := b.on(own.field); has && other.test == own.test && d.spend(len(own.values)+len(other.values)+len(around.caveats)) {
			own.values = distinct(slices.Concat(own.values, other.values))
			around.conditions = append(around.conditions, own)
		}
	}
	return around
}

// distinct drops repeats in place, and keeps the order.
func distinct(values []string) []string {
	if len(values) < 2 {
		return values
	}
	seen := make(map[string]bool, len(values))
	return slices.DeleteFunc(values, func(value string) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

// match is nil for everything.
func (r region) match() *plan.Match {
	if len(r.conditions) == 0 {
		return nil
	}
	m := &plan.Match{}
	for _, c := range r.conditions {
		switch {
		case c.test == isPresent:
			m.Present = append(m.Present, c.field)
		case c.test == isAbsent:
			m.Absent = append(m.Absent, c.field)
		case c.test == startsWith:
			if m.Prefix == nil {
				m.Prefix = &plan.Prefix{}
			}
			c.writeTo(&m.Prefix.User, &m.Prefix.Attrs)
		case c.field == fieldEndpoint:
			m.Endpoint = c.values
		case c.field == fieldMethod:
			m.Method = c.values
		case c.field == fieldIP:
			m.IP = c.values
		default:
			c.writeTo(&m.User, &m.Attrs)
		}
	}
	return m
}

func (c condition) writeTo(user *[]wire.Identifier, attrs *map[string][]wire.Text) {
	if c.field == fieldUser {
		*user = convert[wire.Identifier](c.values)
		return
	}
	if *attrs == nil {
		*attrs = map[string][]wire.Text{}
	}
	(*attrs)[strings.TrimPrefix(c.field, attrPrefix)] = convert[wire.Text](c.values)
}

func convert[T ~string](values []string) []T {
	converted := make([]T, len(values))
	for i, value := range values {
		converted[i] = T(value)
	}
	return converted
}
