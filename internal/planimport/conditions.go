package planimport

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// equal is the checks whose field has one of the values. It reports false if a plan cannot say that.
func (d *draft) equal(at place, field string, values ...string) (region, bool) {
	if len(values) == 0 || slices.Contains(values, "") || !d.spend(stepsToScan*len(strings.Join(values, " "))) {
		return region{}, false
	}
	switch values = slices.Clone(values); field {
	case fieldIP:
		return networks(values)
	case fieldEndpoint:
		return where(field, fitsPattern, distinct(values)...), !slices.ContainsFunc(values, func(v string) bool { return !isLiteral(v) || !d.isEndpoint(v) })
	case fieldMethod:
		for i := range values {
			values[i] = plan.ParseMethod(values[i])
		}
	}
	r := where(field, equals, distinct(values)...)
	if i := slices.IndexFunc(r.conditions[0].values, placeholder.MatchString); i >= 0 {
		r = r.with(at.note("the placeholder %s is in the plan as plain text. Put its value in", short(values[i])))
	}
	return r, true
}

// networks takes addresses and CIDRs.
func networks(texts []string) (region, bool) {
	values := make([]string, len(texts))
	for i, text := range texts {
		network, ok := parseNetwork(text)
		if !ok {
			return region{}, false
		}
		values[i] = network.String()
	}
	return where(fieldIP, inNetwork, distinct(values)...), true
}

func parseNetwork(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	network, err := netip.ParsePrefix(text)
	return network.Masked(), err == nil
}

// beginning is the checks whose field begins with the text. It reports false if a plan cannot say that.
func (d *draft) beginning(field, text string) (region, bool) {
	switch {
	case text == "" || text == "/" && field == fieldEndpoint:
		return where(field, isPresent), true
	case field == fieldEndpoint:
		return d.pathsUnder(text)
	}
	return where(field, startsWith, text), field != fieldIP && field != fieldMethod && !placeholder.MatchString(text)
}

// flag stands in for a condition that a plan cannot test: the caller tests it, and sends an attr if it holds.
func (d *draft) flag(at place, kind string, words ...string) region {
	const longestFlag = 40
	text := strings.Join(words, " ")
	identity, what := kind+" "+text, kind+" "+short(text)
	name, known := d.flags[identity]
	if !known {
		if name = "fits-" + slug(text, longestFlag); name == "fits-" || d.meanings[attrPrefix+name] != "" {
			name = fmt.Sprintf("%s-%s", strings.TrimSuffix(name, "-"), digest(identity))
		}
		d.flags[identity] = name
	}
	d.spend(stepsToWrite + len(text))
	return where(d.attr(name, "any value, but only if the request fits %s", what), isPresent).
		with(at.note("a plan cannot test %s. Only a check that sends the attr %s is taken to fit it", what, name))
}

// equalOrFlag is equal for a reader that has nothing better to do with a value that a plan cannot hold.
func (d *draft) equalOrFlag(at place, kind, field string, values ...string) region {
	if r, ok := d.equal(at, field, values...); ok {
		return r
	}
	return d.flag(at, kind, values...)
}

// hostsOf takes names, wildcards, regular expressions after a ~, and nginx's .example.com, which is a name and a wildcard.
func (d *draft) hostsOf(at place, kind string, names []string) (hosts []region) {
	var exact, patterns []string
	for _, name := range names {
		isPattern := strings.ContainsAny(name, "*~:")
		if isPattern || strings.HasPrefix(name, ".") {
			patterns = append(patterns, name)
		}
		if !isPattern {
			exact = append(exact, strings.ToLower(strings.TrimPrefix(name, ".")))
		}
	}
	if exact != nil {
		hosts = append(hosts, d.equalOrFlag(at, kind, d.host(), exact...))
	}
	if patterns != nil {
		hosts = append(hosts, d.flag(at, kind, patterns...))
	}
	return hosts
}
