package quota

import (
	"context"
	"fmt"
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
	// Times are counted in microseconds that must fit a double, with a century to spare.
	lastSimulatedYear = 2149
)

// Simulation is a plan and a timeline to run through it.
type Simulation struct {
	Plan   *catalog.Plan `json:"plan" validate:"required"`
	Checks []TimedCheck  `json:"checks" validate:"required"`
} // @name Simulation

// TimedCheck is a check at a given moment.
type TimedCheck struct {
	// Default: the time of the check before, or now for the first.
	At wire.Optional[time.Time] `json:"at" swaggertype:"string" format:"date-time"`
	Check
} // @name TimedCheck

// Sandbox runs checks through a plan on fresh counters and a given clock, and stores nothing.
type Sandbox struct {
	service *Service
	now     time.Time
}

// NewSandbox returns a sandbox with no usage.
func NewSandbox() *Sandbox {
	box := &Sandbox{}
	clock := func() time.Time { return box.now }
	box.service = NewService(memstore.New(memstore.Config{Now: clock}), nil, clock)
	return box
}

// Check decides one check at a time.
func (b *Sandbox) Check(ctx context.Context, caller catalog.Caller, at time.Time, check *Check) (*Decision, error) {
	b.now = at
	return b.service.Check(ctx, caller, check)
}

// Simulate decides a timeline in a Sandbox.
func (s *Service) Simulate(ctx context.Context, simulation *Simulation) ([]*Decision, error) {
	caller, err := simulation.caller()
	if err != nil {
		return nil, err
	}
	box, at := NewSandbox(), s.now()
	decisions := make([]*Decision, len(simulation.Checks))
	for i := range simulation.Checks {
		timed := &simulation.Checks[i]
		if at = timed.At.Or(at); at.Unix() <= 0 || at.Year() > lastSimulatedYear {
			err = fault.At("/at", "at must be after 1970 began and before %d ends", lastSimulatedYear)
		} else {
			decisions[i], err = box.Check(ctx, caller, at, &timed.Check)
		}
		if err != nil {
			return nil, fault.Within(err, fmt.Sprintf("/checks/%d", i), fmt.Sprintf("checks[%d]", i))
		}
	}
	return decisions, nil
}

func (s *Simulation) caller() (catalog.Caller, error) {
	const name = "simulation"
	switch {
	case s.Plan == nil:
		return catalog.Caller{}, fault.At("/plan", "plan is required")
	case s.Checks == nil:
		return catalog.Caller{}, fault.At("/checks", "checks is required")
	case len(s.Checks) > maxSimulatedChecks:
		return catalog.Caller{}, fault.New(fault.TooLarge, "checks has %d entries; a simulation may have at most 10,000", len(s.Checks))
	}
	compiled, err := plan.Compile(s.Plan.Spec)
	account := &catalog.Account{Holder: catalog.Holder{Owner: name, PlanName: name}, Counters: limiter.NewOwner("", name)}
	return catalog.Caller{Account: account, Plan: compiled}, fault.Within(err, "/plan", "plan")
}
