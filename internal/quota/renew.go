package quota

import (
	"cmp"
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Renewal starts the TTL of a ticket's slots again. With amounts, it also grows a reservation to those.
type Renewal struct {
	Ticket string `json:"ticket" validate:"required"`
	Amounts
} // @name Renewal

var errNoSlot = fault.New(fault.NotFound, "the ticket holds no slot: it was settled, its slots have ended, or it never had one")

// Renew returns the shortest TTL of the ticket's slots. If new amounts do not fit, it returns their rejection too: the
// slots are renewed all the same, and the reservation stays as it was.
func (s *Service) Renew(ctx context.Context, caller catalog.Caller, renewal Renewal) (time.Duration, *Decision, error) {
	units, err := renewal.validUnits()
	if err != nil {
		return 0, nil, err
	}
	t, err := parseTicket(caller.Counters, renewal.Ticket)
	grows := renewal.Cost.Set || len(units) > 0
	if err == nil && grows && !t.reserved {
		err = errNotReserved
	}
	if err != nil {
		return 0, nil, err
	}
	record, err := s.lookUp(ctx, caller.Counters, t.id)
	if err != nil || record == nil {
		return 0, nil, cmp.Or(err, error(errNoSlot))
	}
	shortest, err := s.renewSlots(ctx, caller.Counters, t.id, record, grows)
	if err != nil || !grows || record.Reservation == nil {
		return shortest, nil, err
	}
	rejection, err := s.grow(ctx, caller, t.id, record, renewal.Cost, units)
	return shortest, rejection, err
}

func (s *Service) renewSlots(ctx context.Context, owner limiter.Owner, id limiter.ID, record *liveTicket, optional bool) (time.Duration, error) {
	var slots []limiter.Claim
	shortest := algorithm.MaxPeriod
	for i := range record.Claims {
		if _, taken, _ := record.chargesOf(&record.Claims[i]); takesSlot(record.Claims[i].Claim) && taken > 0 {
			slots, shortest = append(slots, record.Claims[i].Claim), min(shortest, record.Claims[i].Rule.TTL)
		}
	}
	switch {
	case len(slots) == 0 && optional:
		return 0, nil
	case len(slots) == 0:
		return 0, errNoSlot
	}
	renewed, err := s.counters.Renew(ctx, owner, limiter.Ticket{ID: id, SpansOwners: record.spansOwners()}, slots)
	if err == nil && !renewed {
		err = errNoSlot
	}
	return shortest, err
}
