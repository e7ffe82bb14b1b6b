package preview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/quota"
)

const (
	maxPoints   = 120
	maxNewlyHit = 50
)

var steps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour,
}

// comparison runs a recording through today's plan and the draft, and fills in a report.
type comparison struct {
	*recording
	current, draft *simulation
	report         *Report
	step           time.Duration
	// hitToday has the subjects that today's plan rejects. Their Rule is empty, since the draft may have renamed it.
	hitToday map[Subject]bool
	// hitByDraft counts, for each subject, the checks that the draft rejects and today's plan allows.
	hitByDraft map[Subject]int64
}

func compare(ctx context.Context, r *recording, current, draft *simulation, present *presentUsage) (*Report, error) {
	if err := cmp.Or(current.dropUnjudgedRules(ctx, r, present), draft.dropUnjudgedRules(ctx, r, present)); err != nil {
		return nil, err
	}
	c := &comparison{
		recording: r, current: current, draft: draft, report: emptyReport(replayed, ""),
		hitToday: map[Subject]bool{}, hitByDraft: map[Subject]int64{},
	}
	leadIn := max(current.leadIn, draft.leadIn)
	c.describeSpan(leadIn)
	for i := range r.stretches {
		if err := c.simulate(ctx, &r.stretches[i], leadIn); err != nil {
			return nil, err
		}
	}
	for _, total := range []*Rejections{&c.report.Live, &c.report.Current, &c.report.Draft} {
		total.setShare(c.report.Compared)
	}
	c.report.Current.NotJudged, c.report.Draft.NotJudged = current.notJudged, draft.notJudged
	c.listRules()
	c.listNewlyHit()
	return c.report, nil
}

// describeSpan fills in the report's span and step. Of the quiet time before a stretch's first check, it counts no
// more than the lead-in.
func (c *comparison) describeSpan(leadIn time.Duration) {
	span := &Span{Stretches: len(c.stretches), Checks: c.checksAfter(0), LeadInMs: quota.Milliseconds(leadIn)}
	var recorded time.Duration
	for i := range c.stretches {
		s := &c.stretches[i]
		from := time.UnixMicro(max(s.from, s.events[0].at-leadIn.Microseconds())).UTC()
		span.From, span.To = cmp.Or(span.From, from), time.UnixMicro(s.to()).UTC()
		recorded += span.To.Sub(from)
	}
	fitting := slices.IndexFunc(steps, func(step time.Duration) bool { return span.To.Sub(span.From)-leadIn < maxPoints*step })
	if c.step = 24 * time.Hour; fitting >= 0 {
		c.step = steps[fitting]
	}
	span.RecordedMs = quota.Milliseconds(recorded)
	c.report.Span, c.report.StepMs = span, c.step.Milliseconds()
}

func (c *comparison) simulate(ctx context.Context, s *stretch, leadIn time.Duration) error {
	firstCompared := len(s.events) - len(s.after(leadIn))
	for i, e := range s.events {
		if i >= firstCompared {
			c.extendSeries(e.time(), i == firstCompared)
		}
		if err := cmp.Or(ctx.Err(), c.simulateEvent(ctx, e, i >= firstCompared)); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) simulateEvent(ctx context.Context, e *event, compared bool) error {
	if e.is(flagSettlement) {
		return cmp.Or(c.current.settle(ctx, e), c.draft.settle(ctx, e))
	}
	today, todayErr := c.current.decide(ctx, e)
	drafted, draftErr := c.draft.decide(ctx, e)
	if err := cmp.Or(todayErr, draftErr); err != nil || !compared {
		return err
	}
	c.count(e, today, drafted)
	return nil
}

// extendSeries adds points until the last one covers a time. Quiet time gets points with no checks; a gap gets none.
func (c *comparison) extendSeries(at time.Time, afterGap bool) {
	start, series := at.UTC().Truncate(c.step), &c.report.Series
	for len(*series) == 0 || (*series)[len(*series)-1].At.Before(start) {
		next := start
		if !afterGap {
			next = (*series)[len(*series)-1].At.Add(c.step)
		}
		*series = append(*series, Point{At: next})
	}
}

func (c *comparison) count(e *event, today, drafted *quota.Outcome) {
	report := c.report
	point := &report.Series[len(report.Series)-1]
	report.Compared++
	point.Checks++
	c.current.count(e, today, c.corrected)
	c.draft.count(e, drafted, c.corrected)
	if e.is(flagRejected) {
		report.Live.Rejected++
	}
	if !drafted.Decision.Allowed {
		report.Draft.Rejected++
		point.DraftRejected++
	}
	if today.Decision.Allowed {
		for _, subject := range refusals(drafted) {
			c.hitByDraft[subject]++
		}
		return
	}
	report.Current.Rejected++
	point.CurrentRejected++
	for _, subject := range refusals(today) {
		c.hitToday[Subject{Owner: subject.Owner, Subject: subject.Subject}] = true
	}
}

func (r *Rejections) setShare(checks int64) { r.Share = float64(r.Rejected) / float64(max(checks, 1)) }

func (c *comparison) listRules() {
	for _, s := range []*simulation{c.draft, c.current} {
		for i := range s.spec.Rules {
			name := s.spec.Rules[i].Name
			s.rules[name].setShare(s.rules[name].Checks)
			if s == c.draft || c.draft.rules[name] == nil {
				c.report.Rules = append(c.report.Rules, RuleReport{
					Name: name, Current: c.current.rules[name], Draft: c.draft.rules[name], Suggestion: c.draft.suggestions[name],
				})
			}
		}
	}
}

func (c *comparison) listNewlyHit() {
	subjects := []Subject{}
	for subject, rejected := range c.hitByDraft {
		if !c.hitToday[Subject{Owner: subject.Owner, Subject: subject.Subject}] {
			subject.Rejected = rejected
			subjects = append(subjects, subject)
		}
	}
	slices.SortFunc(subjects, func(a, b Subject) int {
		return cmp.Or(cmp.Compare(b.Rejected, a.Rejected), cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Rule, b.Rule))
	})
	c.report.NewlyHit, c.report.NewlyHitCount = subjects[:min(len(subjects), maxNewlyHit)], len(subjects)
}
