package plan

import (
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
	// Skipped names the rules that matched but lacked a value for their `by` or `unit`.
	Skipped []string `json:"skipped,omitzero"`
}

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

	rule    *rule
	subject binding
}

// Subject names the counter for people, such as "user=42 ip=203.0.113.7". It is empty for a rule
// with one counter.
func (a *Applied) Subject() string {
	parts := make([]string, len(a.rule.by))
	for i, f := range a.rule.by {
		parts[i] = f.String() + "=" + a.subject.value(f)
	}
	return strings.Join(parts, " ")
}

// Denies reports whether the subject is on the deny list.
func (p *Plan) Denies(subject *Subject) bool { return p.deny.fits(binding{Subject: subject}) }

// Exempts reports whether the subject is on the allow list.
func (p *Plan) Exempts(subject *Subject) bool { return p.allow.fits(binding{Subject: subject}) }

// Select finds the rules that apply, in plan order. It does not look at the allow and deny lists.
func (p *Plan) Select(request *Request, context Context) Selection {
	return p.selectRules(request, context, false)
}

// Counters is Select, but takes in the rules whose unit the request lacks, at cost 0.
func (p *Plan) Counters(request *Request, context Context) Selection {
	return p.selectRules(request, context, true)
}

func (p *Plan) selectRules(request *Request, context Context, anyUnit bool) Selection {
	expected := min(len(p.rules), 8)
	s := Selection{Claims: make([]limiter.Claim, 0, expected), Applied: make([]Applied, 0, expected)}
	for _, r := range p.rules {
		subject, limited, counted := r.classify(&request.Subject)
		if !limited && !counted {
			continue
		}
		counter, named := r.counterOf(subject, &context.Owner)
		cost, measured := r.costOf(request, counted)
		if !named || !measured && !anyUnit {
			s.Skipped = append(s.Skipped, r.name)
			continue
		}
		claim := limiter.Claim{Counter: counter, Scope: r.scope, Cost: cost, Role: r.role(limited), Rule: r.limitsFor(subject, context.Terms, context.Now)}
		claim.Rule.MaxWait = min(claim.Rule.MaxWait, request.MaxWait.Or(algorithm.MaxPeriod))
		applied := Applied{Name: r.name, Unit: r.unit, Message: r.message, Shadow: r.shadow, Uncounted: !counted, rule: r, subject: subject}
		if share := r.share(context.Load, context.Now); share < 1 {
			applied.Lowered = max(cost, 1) <= claim.Rule.MaxCost()
			claim.Rule = claim.Rule.Scaled(share)
		}
		s.Claims, s.Applied = append(s.Claims, claim), append(s.Applied, applied)
	}
	return s
}

// classify says whether the rule can hold the subject's check back, and whether it counts it.
func (r *rule) classify(subject *Subject) (bound binding, limited, counted bool) {
	bound = binding{Subject: subject}
	if r.count != nil {
		bound, counted = r.count.test(bound)
	}
	bound, limited = r.match.test(bound)
	if r.count == nil {
		counted = limited
	}
	if (limited || counted) && r.except.fits(bound) {
		return bound, false, false
	}
	return bound, limited, counted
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

func (r *rule) counterOf(subject binding, owner *limiter.Owner) (limiter.ID, bool) {
	parts := append(make([]string, 0, 6), r.identity)
	for _, f := range r.by {
		value := subject.value(f)
		if value == "" {
			return limiter.ID{}, false
		}
		parts = append(parts, value)
	}
	return owner.In(r.scope).ID(parts...), true
}

func (r *rule) costOf(request *Request, counted bool) (cost int64, ok bool) {
	switch {
	case !counted:
		return 0, true
	case r.unit != "":
		cost, ok = request.Units[r.unit]
		return cost, ok
	case r.algorithm.TakesTicket:
		return min(request.Cost, 1), true
	}
	return request.Cost, true
}
