package plan

import (
	"math"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// Forever is the wait of a check that no waiting lets through.
const Forever = time.Duration(math.MaxInt64)

// stepsOfClaim is what naming a counter and setting its limits takes, in steps of matching.
const stepsOfClaim = 20

// DeniedFor is how long the deny list goes on refusing a subject. It reports false if that never ends.
func (p *Plan) DeniedFor(subject *Subject, now time.Time) (time.Duration, bool) {
	if !p.deny.isTimed() {
		return 0, false
	}
	c := watchingClock(now.UnixMicro())
	c.watch = watchEnds
	if !c.search(p.steps, func() bool { return p.denies(subject, c) }) {
		return 0, false
	}
	return c.since(now)
}

// Hold is one rule's refusal of a check.
type Hold struct {
	// Rule is the rule's place in the Selection.
	Rule int
	// Wait is how long the refusal lasts if the rule stays as it is now, or Forever.
	Wait time.Duration
	// Firm says that a higher limit would not end it sooner, as with a ban.
	Firm    bool
	Verdict *limiter.Verdict
}

// Timed reports whether any match has a schedule.
func (p *Plan) Timed() bool { return p.timed }

// Reopens is how long it is until a rejected request can pass, given how schedules change the plan meanwhile, and which
// of the holds lasts longest. It reports false if that time never comes.
func (p *Plan) Reopens(request *Request, context Context, selection *Selection, holds []Hold) (wait time.Duration, last int, ok bool) {
	start := context.Now
	context.Load = nil // how far limits will be lowered is not known
	f := forecast{plan: p, request: request, context: context, selection: selection, holds: holds, clock: watchingClock(start.UnixMicro())}
	for i, hold := range holds {
		// No schedule can shorten this one, so the search starts at its end.
		if end := f.after(hold.Wait); !selection.Applied[hold.Rule].rule.timed && !p.allow.isTimed() && end > f.clock.now {
			f.clock.now, f.last = end, i
		}
	}
	if f.clock.now == endless || !f.clock.search(p.steps+stepsOfClaim*len(p.rules), f.refused) {
		return 0, f.last, false
	}
	wait, ok = f.clock.since(start)
	return wait, f.last, ok
}

// forecast tries a rejected request at later times. Of the counters it knows only what the rejection has told.
type forecast struct {
	plan      *Plan
	request   *Request
	context   Context
	selection *Selection
	holds     []Hold
	clock     *clock
	// last is the hold that was last found in force.
	last int
}

func (f *forecast) after(wait time.Duration) int64 {
	if wait == Forever {
		return endless
	}
	return f.context.Now.UnixMicro() + max(wait.Microseconds(), 1)
}

func (f *forecast) refused() bool {
	if f.clock.watch = watchEnds; f.plan.denies(&f.request.Subject, f.clock) {
		return true
	}
	if f.clock.watch = watchAll; f.plan.exempts(&f.request.Subject, f.clock) {
		return false
	}
	then := f.context
	then.Now = time.UnixMicro(f.clock.now)
	claims := f.plan.selectRules(f.request, then, f.clock, false).Claims
	claims = slices.DeleteFunc(claims, func(c limiter.Claim) bool { return c.Role != limiter.Enforce })
	return f.held(claims) || slices.ContainsFunc(claims, func(c limiter.Claim) bool { return tooLarge(&c) })
}

func tooLarge(claim *limiter.Claim) bool { return claim.Need() == limiter.Never }

// held reports whether any hold is still in force against these claims.
func (f *forecast) held(claims []limiter.Claim) bool {
	latest := f.clock.now
	for i := range f.holds {
		counter := f.selection.Claims[f.holds[i].Rule].Counter
		if j := slices.IndexFunc(claims, func(c limiter.Claim) bool { return c.Counter == counter }); j >= 0 {
			end := f.endOf(&f.holds[i], &claims[j])
			if f.clock.expect(end); end > latest {
				latest, f.last = end, i
			}
		}
	}
	return latest > f.clock.now
}

// endOf is when a hold ends if its rule makes this claim. Under an easier claim, that is at once unless it is known not to be.
func (f *forecast) endOf(hold *Hold, claim *limiter.Claim) int64 {
	switch {
	case tooLarge(claim):
		return endless
	case hold.Firm || !f.easier(hold, claim):
		return f.after(hold.Wait)
	case emptiesAtOnce(claim) && hold.Verdict.Used+claim.Need() > claim.Rule.Capacity():
		return f.after(hold.Verdict.Reset)
	}
	return 0
}

// easier compares a claim with the one that was refused, without any lowering by load.
func (f *forecast) easier(hold *Hold, claim *limiter.Claim) bool {
	refused, applied := &f.selection.Claims[hold.Rule], &f.selection.Applied[hold.Rule]
	limits := refused.Rule
	if applied.rule.adaptive != nil {
		subject := applied.subject
		applied.rule.setLimits(&limits, &subject, f.context.Terms, f.context.Now)
	}
	return claim.Rule.Limit > limits.Limit || claim.Rule.Capacity() > limits.Capacity() || max(claim.Cost, 1) < refused.Cost
}

// emptiesAtOnce reports whether all that a counter holds stays until its reset.
func emptiesAtOnce(claim *limiter.Claim) bool {
	traits := claim.Rule.Traits()
	return traits.Durable && !claim.Rule.Credits || traits.Name == "fixed_window"
}

// SteadyFor is how long no schedule, and no end of an owner's terms, changes what applies to a request.
func (p *Plan) SteadyFor(request *Request, context Context) time.Duration {
	c := watchingClock(context.Now.UnixMicro())
	c.watch = watchAll
	p.denies(&request.Subject, c)
	p.exempts(&request.Subject, c)
	p.selectRules(request, context, c, false)
	c.now = min(c.turn, c.shift, c.instant)
	if steady, ends := c.since(context.Now); ends {
		return steady
	}
	return Forever
}
