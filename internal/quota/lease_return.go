package quota

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// LeaseReturn ends a lease.
type LeaseReturn struct {
	Ticket string `json:"ticket" validate:"required"`
	// How many checks the client has allowed on it.
	Used wire.Optional[wire.Count] `json:"used" validate:"required" swaggertype:"integer" format:"int64"`
} // @name LeaseReturn

// LeaseListener is a Listener that cannot take back what it has heard. Other listeners hear of a whole lease when it
// is granted, and of its return as an Adjustment. This one hears only of the checks that were used, on their return.
type LeaseListener interface {
	// Spent gets an outcome without rules or figures.
	Spent(*Outcome)
}

// leaseMemo is what a lease's ticket has to tell listeners. Its amounts are those of one check.
type leaseMemo struct {
	reservation
	Checks   int64                `json:"checks"`
	Skipped  []string             `json:"skipped,omitzero"`
	User     string               `json:"user,omitzero"`
	IP       string               `json:"ip,omitzero"`
	Method   string               `json:"method,omitzero"`
	Endpoint string               `json:"endpoint,omitzero"`
	Attrs    map[string]wire.Text `json:"attrs,omitzero"`
}

// memo takes the user and the attrs in their short forms, since a long one may be a token.
func (l *leasing) memo() *leaseMemo {
	r := &l.request
	return &leaseMemo{
		reservation: reservation{Holder: l.caller.Holder, At: l.at, Cost: r.Cost, Units: r.Units}, Checks: l.checks, Skipped: l.selection.Skipped,
		User: r.User, IP: l.check.IP, Method: l.check.Method, Endpoint: l.check.Endpoint, Attrs: r.Attrs,
	}
}

// takeBackAll settles side by side, which lets the store share calls.
func (s *Service) takeBackAll(ctx context.Context, caller catalog.Caller, returns []LeaseReturn) error {
	for i, r := range returns {
		if !r.Used.Set || r.Used.Value < 0 {
			return fault.At(fmt.Sprintf("/return/%d/used", i), "used is required, and must not be negative")
		}
	}
	failures := make([]error, len(returns))
	var settling sync.WaitGroup
	for i, r := range returns {
		// A stranger's ticket is passed over like one that has ended, so that it costs the others nothing.
		if t, err := parseTicket(caller.Counters, r.Ticket); err == nil {
			settling.Go(func() { failures[i] = s.takeBack(ctx, caller.Counters, t.id, int64(r.Used.Value)) })
		}
	}
	settling.Wait()
	return cmp.Or(failures...)
}

func (s *Service) takeBack(ctx context.Context, owner limiter.Owner, id limiter.ID, used int64) error {
	record, err := s.lookUp(ctx, owner, id)
	if err != nil || record == nil || record.Lease == nil {
		return err
	}
	lease := record.Lease
	used = min(used, lease.Checks)
	work, adjustment := limiter.Settlement{Owner: owner, Ticket: id, Corrections: record.unsettledRefunds()}, lease.adjustment(used)
	for i := range record.Claims {
		claim := &record.Claims[i]
		actual := claim.Cost / lease.Checks * used
		work.Corrections = append(work.Corrections, record.corrections(claim, actual)...)
		adjustment.Rules = append(adjustment.Rules, RuleAdjustment{Name: claim.Name, Unit: claim.Unit, Subject: claim.Subject, Difference: actual - claim.Cost})
		adjustment.Claims = append(adjustment.Claims, claim.Claim)
	}
	work.Late = func() {
		s.noteSettled(lease.Holder.TenantID, record)
		s.announceReturn(adjustment, lease.spent(used, s.now()))
	}
	settled, err := s.counters.Settle(ctx, work)
	if settled {
		work.Late()
	}
	return err
}

func (m *leaseMemo) adjustment(used int64) *Adjustment {
	change := used - m.Checks
	a := &Adjustment{Holder: m.Holder, At: m.At, Checks: change, Skipped: m.Skipped, Cost: m.Cost * change, Units: map[string]int64{}}
	for name, amount := range m.Units {
		a.Units[name] = amount * change
	}
	return a
}

// spent is nil for a lease that was not used.
func (m *leaseMemo) spent(used int64, now time.Time) *Outcome {
	if used == 0 {
		return nil
	}
	subject := plan.Subject{Owner: m.Holder.Owner, User: m.User, Method: plan.ParseMethod(m.Method), Endpoint: plan.ParseEndpoint(m.Endpoint), Attrs: m.Attrs}
	subject.IP, _ = plan.ParseAddress(m.IP)
	span := min(max(now.Sub(m.At), 0), leaseLife)
	return &Outcome{
		Holder: &m.Holder, At: m.At.Add(span), Request: &plan.Request{Subject: subject, Cost: m.Cost, Units: m.Units}, Selection: &plan.Selection{},
		Decision: &Decision{Allowed: true, Plan: m.Holder.PlanName, Owner: m.Holder.Owner}, More: used - 1, Reported: true, Span: span,
	}
}

func (s *Service) announceReturn(adjustment *Adjustment, spent *Outcome) {
	for _, listener := range s.listeners {
		switch waiting, waits := listener.(LeaseListener); {
		case waits && spent != nil:
			waiting.Spent(spent)
		case !waits && adjustment.Checks != 0:
			listener.Settled(adjustment)
		}
	}
}
