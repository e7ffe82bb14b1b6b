package quota

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxSimulatedChecks = 10_000
	// maxSimulatedBytes is more than a new plain counter for each of 64 rules in every check takes.
	maxSimulatedBytes = 150 << 20
	// Times are counted in microseconds that must fit a double, with a century to spare.
	lastSimulatedYear = 2149
)

// Simulation is a plan and a timeline to run through it.
type Simulation struct {
	Plan   *catalog.Plan `json:"plan" validate:"required"`
	Checks []TimedCheck  `json:"checks" validate:"required"`
	// Up to 100, there from the start.
	Grants []SimulatedGrant `json:"grants"`
} // @name Simulation

// TimedCheck is a check at a given moment.
type TimedCheck struct {
	// Default: the time of the check before, or now for the first.
	At wire.Optional[time.Time] `json:"at" swaggertype:"string" format:"date-time"`
	// The owner of the key that makes the check. Each has its own counters.
	Owner wire.Identifier `json:"owner" swaggertype:"string"`
	// Charge it whatever the limits say, as /v1/record does.
	Record wire.Optional[bool] `json:"record" swaggertype:"boolean"`
	// The visitor leaves the waiting rooms after this check.
	Leave wire.Optional[bool] `json:"leave" swaggertype:"boolean"`
	Check
	// Breakers hear at once how an allowed check went.
	Result
} // @name TimedCheck

// Sandbox runs checks through a plan on fresh counters and a given clock, and stores nothing.
type Sandbox struct {
	service *Service
	store   *memstore.Store
	now     time.Time
}

// NewSandbox returns a sandbox with no usage.
func NewSandbox() *Sandbox {
	box := &Sandbox{}
	clock := func() time.Time { return box.now }
	box.store = memstore.New(memstore.Config{Now: clock})
	box.service = NewService(box.store, nil, clock)
	return box
}

// Timeline is a simulation that is ready to run.
type Timeline struct {
	checks []TimedCheck
	grants []SimulatedGrant
	caller catalog.Caller
	start  time.Time
}

// NewTimeline validates a simulation's plan.
func (s *Service) NewTimeline(simulation *Simulation) (*Timeline, error) {
	caller, err := simulation.caller()
	return &Timeline{simulation.Checks, simulation.Grants, caller, s.now()}, cmp.Or(err, validateGrants(simulation.Grants, caller.Plan))
}

// Decisions decides the checks one at a time, in a fresh Sandbox, and ends at the first error. Going
// through it again gives the same errors.
func (t *Timeline) Decisions(ctx context.Context) iter.Seq2[*Decision, error] {
	return func(yield func(*Decision, error) bool) {
		box, bytes := NewSandbox(), 0
		box.now = t.start
		box.grant(ctx, t.grants)
		for i := range t.checks {
			decision, err := box.check(ctx, t.caller, &t.checks[i], &bytes)
			if err != nil {
				yield(nil, fault.Within(err, fmt.Sprintf("/checks/%d", i), fmt.Sprintf("checks[%d]", i)))
				return
			}
			if !yield(decision, nil) {
				return
			}
		}
	}
}

// check adds to bytes what it stores.
func (b *Sandbox) check(ctx context.Context, caller catalog.Caller, timed *TimedCheck, bytes *int) (*Decision, error) {
	if b.now = timed.At.Or(b.now); b.now.Unix() <= 0 || b.now.Year() > lastSimulatedYear {
		return nil, fault.At("/at", "at must be after 1970 began and before %d ends", lastSimulatedYear)
	}
	if timed.Owner != "" {
		owner, err := wire.Label("owner", string(timed.Owner))
		if err != nil {
			return nil, err
		}
		caller.Account = simulatedAccount(owner)
	}
	timed.record = timed.Record.Value
	a, err := b.service.prepare(caller, &timed.Check, b.now)
	if err = cmp.Or(err, timed.validateResult()); err != nil {
		return nil, err
	}
	if a.work.Ticket != nil {
		a.work.Ticket.Memo = nil // nothing can settle it
	}
	if b.service.counters.Decide(ctx, &a.work); !a.work.DryRun {
		eachAddition(&a.work, true, func(_ time.Duration, added int) { *bytes += added })
	}
	if b.report(ctx, &a.work, &timed.Result); timed.Leave.Value {
		if _, err := b.service.Leave(ctx, caller, &timed.Check); err != nil {
			return nil, err
		}
	}
	if *bytes > maxSimulatedBytes {
		return nil, fault.New(fault.TooLarge, "the counters and records of a simulation may take at most 150 MiB; use fewer checks")
	}
	return b.service.conclude(a)
}

func (s *Simulation) caller() (catalog.Caller, error) {
	switch {
	case s.Plan == nil:
		return catalog.Caller{}, fault.At("/plan", "plan is required")
	case s.Checks == nil:
		return catalog.Caller{}, fault.At("/checks", "checks is required")
	case len(s.Checks) > maxSimulatedChecks:
		return catalog.Caller{}, fault.New(fault.TooLarge, "checks has %d entries; a simulation may have at most 10,000", len(s.Checks))
	}
	compiled, err := plan.CompileNew(s.Plan.Spec)
	return catalog.Caller{Account: simulatedAccount(simulatedOwner), Plan: compiled}, fault.Within(err, "/plan", "plan")
}

func simulatedAccount(owner string) *catalog.Account {
	return &catalog.Account{Holder: catalog.Holder{Owner: owner, PlanName: "simulation"}, Counters: limiter.NewOwner("", owner)}
}
