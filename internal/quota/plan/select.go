package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Request is a validated check.
type Request struct {
	Subject
	Cost  int64
	Units map[string]int64
	// MaxWait lowers the rules' own.
	MaxWait wire.Optional[time.Duration]
	// EveryRule passes over the rules' match and except. It is for reading counters.
	EveryRule bool
	// Unreported says that no result will follow. A breaker can refuse such a request, but gives it no probe or ticket.
	Unreported bool
}

// Context is whose check it is, and when.
type Context struct {
	Owner limiter.Owner
	// Terms are the owner's own limits, and Load says how far adaptive rules are lowered. Either may be nil.
	Terms *Terms
	Load  Load
	Now   time.Time
}

// Selection is what a request asks of a plan's counters.
type Selection struct {
	// Applied[i] is the rule behind Claims[i].
	Claims  []limiter.Claim `json:"claims"`
	Applied []Applied       `json:"applied"`
	// Bans has a claim for each of those rules that has a ban. Its Other is the rule's counter.
	Bans []limiter.Claim `json:"-"`
	// Skipped names the rules that matched but lacked a value for their `by` or `unit`.
	Skipped []string `json:"skipped,omitzero"`
}

// Work is all that the store is asked: the claims, and after them the bans.
func (s *Selection) Work() []limiter.Claim { return append(slices.Clip(s.Claims), s.Bans...) }

// Applied describes a rule that applies to a request.
type Applied struct {
	Name    string `json:"name"`
	Unit    string `json:"unit,omitzero"`
	Message string `json:"message,omitzero"`
	Shadow  bool   `json:"shadow,omitzero"`
	// Uncounted says that the request is outside the rule's `count`, so it is never charged.
	Uncounted bool `json:"uncounted,omitzero"`
	// Lowered says that only an adaptive rule's present limit is too small for the cost.
	Lowered bool `json:"-"`
	// Price is the one that fits, or nil.
	Price Weights `json:"-"`

	rule    *rule
	subject binding
}

// Subject names the counter for people, such as "user=42 ip=203.0.113.7". It is empty for a rule
// with one counter.
func (a *Applied) Subject() string {
	if a.rule == nil { // read back from a stored record
		return ""
	}
	parts := make([]string, len(a.rule.by))
	for i, f := range a.rule.by {
		parts[i] = f.String() + "=" + a.subject.counted(f)
	}
	return strings.Join(parts, " ")
}

// By is the rule's `by`.
func (a *Applied) By() (names []string) {
	if a.rule == nil {
		return nil
	}
	for _, f := range a.rule.by {
		names = append(names, f.String())
	}
	return names
}

// CountsBy reports whether the rule's `by` has this name.
func (a *Applied) CountsBy(name string) bool {
	return slices.ContainsFunc(a.rule.by, func(f field) bool { return f.String() == name })
}

// Denies reports whether the subject is on the deny list, in any of its spellings.
func (p *Plan) Denies(subject *Subject, now time.Time) bool {
	return p.deny != nil && p.denies(subject, p.clockAt(now))
}

func (p *Plan) denies(subject *Subject, at *clock) bool {
	return p.deny != nil && p.bind(subject, at).inAnyReading(p.deny.fits)
}

// Exempts reports whether the subject is on the allow list, however an app may read its path.
func (p *Plan) Exempts(subject *Subject, now time.Time) bool {
	return p.allow != nil && p.exempts(subject, p.clockAt(now))
}

func (p *Plan) exempts(subject *Subject, at *clock) bool {
	return p.allow != nil && !p.bind(subject, at).inAnyReading(func(b binding) bool { return !p.allow.exempts(b) })
}

// Select finds the rules that apply, in plan order. It does not look at the allow and deny lists.
func (p *Plan) Select(request *Request, context Context) Selection {
	return p.selectRules(request, context, p.clockAt(context.Now), false)
}

// Counters is Select, but takes in the rules whose unit the request lacks, at cost 0.
func (p *Plan) Counters(request *Request, context Context) Selection {
	return p.selectRules(request, context, p.clockAt(context.Now), true)
}

// Books finds the counters that an owner is billed by.
func (p *Plan) Books(context Context) (books Selection) {
	if !slices.ContainsFunc(p.rules, func(r *rule) bool { return r.limits.Billed }) {
		return books
	}
	all := p.Counters(&Request{EveryRule: true}, context)
	for i := range all.Claims {
		if all.Claims[i].Rule.Billed {
			books.Claims, books.Applied = append(books.Claims, all.Claims[i]), append(books.Applied, all.Applied[i])
		}
	}
	return books
}

func (p *Plan) selectRules(request *Request, context Context, at *clock, anyUnit bool) Selection {
	expected := min(len(p.rules), 8)
	s := Selection{Claims: make([]limiter.Claim, 0, expected), Applied: make([]Applied, 0, expected)}
	unbound := p.bind(&request.Subject, at)
	if unbound.aliases&headAsGet != 0 && p.hasOwnRuleForHead(unbound) {
		unbound.aliases &^= headAsGet
	}
	for _, r := range p.rules {
		subject := unbound
		limited, counted := r.classify(&subject)
		if !limited && !counted {
			if !request.EveryRule {
				continue
			}
			subject = r.bindAtAnyTime(unbound)
		}
		counter, named := r.counterOf(&subject, &context.Owner)
		var price Weights
		cost, measured := int64(0), true
		if counted && r.prices != nil {
			price = r.priceOf(request, subject)
		}
		if counted {
			cost, measured = r.costOf(request, price)
		}
		other, known := r.otherOf(&subject, &context.Owner)
		if !named || (!measured || !known) && !anyUnit {
			s.Skipped = append(s.Skipped, r.name)
			continue
		}
		claim, applied := s.add()
		claim.Counter, claim.Scope, claim.Cost, claim.Role = counter, r.scope, cost, r.role(limited && !price.free())
		if claim.Other = other; r.ban != nil && claim.Role != limiter.Fill {
			s.Bans = append(s.Bans, r.banOn(claim, &context.Owner))
		}
		r.setLimits(&claim.Rule, &subject, context.Terms, context.Now)
		claim.Rule.MaxWait = min(claim.Rule.MaxWait, request.MaxWait.Or(algorithm.MaxPeriod))
		subject.memo = nil // listeners read the subject from other goroutines
		*applied = Applied{Name: r.name, Unit: r.unit, Message: r.message, Shadow: r.shadow, Uncounted: !counted, Price: price, rule: r, subject: subject}
		if share := r.share(context.Load, context.Now); share < 1 {
			applied.Lowered = max(cost, 1) <= claim.Rule.MaxCost()
			claim.Rule = claim.Rule.Scaled(share)
		}
	}
	return s
}

// add makes room for one more rule. Its parts are large, so they are filled in place and not copied.
func (s *Selection) add() (*limiter.Claim, *Applied) {
	n := len(s.Claims)
	s.Claims, s.Applied = slices.Grow(s.Claims, 1)[:n+1], slices.Grow(s.Applied, 1)[:n+1]
	return &s.Claims[n], &s.Applied[n]
}

// hasOwnRuleForHead reports whether a rule that is for HEAD, and not for GET, limits the subject's check.
func (p *Plan) hasOwnRuleForHead(subject binding) bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool {
		if !r.namesHead || r.shadow || r.match.namesMethod(methodGet) {
			return false
		}
		bound := subject
		limited, _ := r.classify(&bound)
		return limited && !slices.ContainsFunc(r.by, func(f field) bool { return !bound.has(f) })
	})
}

// classify binds the subject to the rule. It says whether the rule can hold the check back, and whether it counts it.
func (r *rule) classify(subject *binding) (limited, counted bool) {
	if r.namesHead {
		subject.aliases &^= headAsGet
	}
	subject.headApart = r.overridesHead
	if r.fold {
		subject.aliases |= foldedText
	}
	if subject.reading == nil {
		return r.classifyReading(subject)
	}
	// Any reading of the path will do for either answer, and the first that does names the counter.
	subject.inAnyReading(func(reading binding) bool {
		limits, counts := r.classifyReading(&reading)
		if !limited && !counted {
			*subject = reading
		}
		limited, counted = limited || limits, counted || counts
		return limited && counted
	})
	return limited, counted
}

// bindAtAnyTime is for reading a counter outside its rule's span, where what the patterns capture must still name it.
func (r *rule) bindAtAnyTime(subject binding) binding {
	at := subject.clock
	subject.clock = nil
	r.classify(&subject)
	subject.clock = at
	return subject
}

func (r *rule) classifyReading(subject *binding) (limited, counted bool) {
	counted = r.count != nil && r.count.bind(subject)
	limited = r.match.bind(subject)
	if r.count == nil {
		counted = limited
	}
	if (limited || counted) && r.except != nil && r.except.exempts(*subject) {
		return false, false
	}
	return limited, counted
}

func (r *rule) role(limited bool) limiter.Role {
	switch {
	case !limited:
		return limiter.Fill
	case r.shadow:
		return limiter.Shadow
	}
	return limiter.Enforce
}

func (r *rule) counterOf(subject *binding, owner *limiter.Owner) (limiter.ID, bool) {
	parts := append(make([]string, 0, 6), r.identity)
	for _, f := range r.by {
		value := subject.counted(f)
		if value == "" {
			return limiter.ID{}, false
		}
		parts = append(parts, value)
	}
	return owner.In(r.scope).ID(parts...), true
}

// otherOf reports false for a check that names no visitor to a waiting room.
func (r *rule) otherOf(subject *binding, owner *limiter.Owner) (limiter.ID, bool) {
	switch {
	case r.limits.Credits:
		return owner.Wallet(r.name), true
	case r.algorithm.HasVisitors:
		visitor := r.visitorOf(subject, owner)
		return visitor, visitor != limiter.ID{}
	}
	return limiter.ID{}, true
}

func (r *rule) costOf(request *Request, price Weights) (cost int64, ok bool) {
	switch {
	case price != nil:
		return price.Of(request.Cost, request.Units), true
	case r.unit != "":
		cost, ok = request.Units[r.unit]
		return cost, ok
	case r.algorithm.Reports && request.Unreported:
		return 0, true
	case r.algorithm.TakesTicket, r.limits.Gate != nil:
		return min(request.Cost, 1), true
	}
	return request.Cost, true
}
