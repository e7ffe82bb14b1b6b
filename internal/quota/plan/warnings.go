package plan

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/headgate-quota/headgate/internal/wire"
)

var methodAndPath = regexp.MustCompile(`^\s*([A-Za-z]{3,7})\s+(/.*)$`)

// Warn adds what is valid in the spec that this plan was compiled from, but unlikely to be meant.
func (p *Plan) Warn(spec *Spec, now time.Time, w *wire.Warned) {
	warnOfMatches(w, now, "/allow", spec.Allow)
	warnOfMatches(w, now, "/deny", spec.Deny)
	for i := range spec.Rules {
		rule, at := &spec.Rules[i], "/rules/"+strconv.Itoa(i)
		rule.Match.warn(w, now, at+"/match")
		rule.Count.warn(w, now, at+"/count")
		warnOfMatches(w, now, at+"/except", rule.Except)
		for j := range rule.Price {
			rule.Price[j].Match.warn(w, now, at+"/price/"+strconv.Itoa(j)+"/match")
		}
		for j := range rule.Overrides {
			override, at := &rule.Overrides[j], at+"/overrides/"+strconv.Itoa(j)
			override.Match.warn(w, now, at+"/match")
			Outline{p.rules[i]}.WarnOfBurst(w, at, override.Allowance)
		}
	}
}

// WarnOfBurst is about a raise that leaves out its burst, whose default is then below the rule's own.
func (o Outline) WarnOfBurst(w *wire.Warned, at string, raise Allowance) {
	own, raised := o.rule.limits, o.rule.limitsUnder(raise)
	if raise.Burst == nil && raised.Limit > own.Limit && raised.Capacity() < own.Capacity() {
		w.Warn(at+"/burst", "this raises the limit of rule %q, but its burst falls from %d to %d; give it a burst too",
			o.Name(), own.Capacity(), raised.Capacity())
	}
}

func warnOfMatches(w *wire.Warned, now time.Time, at string, matches []Match) {
	for i := range matches {
		matches[i].warn(w, now, at+"/"+strconv.Itoa(i))
	}
}

func (m *Match) warn(w *wire.Warned, now time.Time, at string) {
	if m == nil {
		return
	}
	// A deny entry is meant to end by itself.
	if !strings.HasPrefix(at, "/deny/") && m.Time != nil && m.Time.Until != nil && !m.Time.Until.After(now) {
		w.Warn(at+"/time/until", "this span ended at %s, so no check fits its match any more", m.Time.Until.Format(time.RFC3339))
	}
	for i, endpoint := range m.Endpoint {
		if parts := methodAndPath.FindStringSubmatch(endpoint); parts != nil {
			w.Warn(at+"/endpoint/"+strconv.Itoa(i), "the endpoint %q matches no path; put %s in method and %s in endpoint",
				wire.Excerpt(endpoint), strings.ToUpper(parts[1]), wire.Excerpt(parts[2]))
		}
	}
	const usePrefix = "to match how a value begins use prefix, and to match any value use present"
	warnOfValues(w, at+"/owner", m.Owner, "list each owner")
	warnOfValues(w, at+"/user", m.User, usePrefix)
	warnOfValues(w, at+"/method", m.Method, "list the methods or leave the field out (prefix is only for users and attrs)")
	warnOfAttrs(w, at, m.Attrs, usePrefix)
	if m.Prefix != nil {
		const leaveOut = "a prefix needs none"
		warnOfValues(w, at+"/prefix/user", m.Prefix.User, leaveOut)
		warnOfAttrs(w, at+"/prefix", m.Prefix.Attrs, leaveOut)
	}
}

func warnOfAttrs(w *wire.Warned, at string, attrs map[string][]wire.Text, advice string) {
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		warnOfValues(w, string(jsontext.Pointer(at+"/attrs").AppendToken(name)), attrs[name], advice)
	}
}

func warnOfValues[S ~string](w *wire.Warned, at string, values []S, advice string) {
	for i, value := range values {
		switch text := string(value); {
		case strings.HasPrefix(text, "*") || strings.HasSuffix(text, "*"):
			w.Warn(at+"/"+strconv.Itoa(i), "%q is compared exactly, and its * is no wildcard; %s", wire.Excerpt(text), advice)
		case text == "null":
			w.Warn(at+"/"+strconv.Itoa(i), `"null" is compared as text; to match checks without a value use absent`)
		}
	}
}
