package memstore

import (
	"bytes"
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// These are the twins of the operations in redisstore/script/tickets.lua.

// Ticket implements limiter.Store.
func (s *Store) Ticket(_ context.Context, owner limiter.Owner, id limiter.ID) (*limiter.Ticket, error) {
	t := s.begin(&owner, nil, id)
	defer t.end()
	if found, ok := t.live(id, kindTicket).(*ticket); ok {
		return &limiter.Ticket{ID: id, Memo: found.memo, Charges: algorithm.Unflatten(found.charges)}, nil
	}
	return nil, nil
}

// Settle implements limiter.Store.
func (s *Store) Settle(_ context.Context, settlement limiter.Settlement) (bool, error) {
	id, claims := settlement.Ticket, make([]limiter.Claim, len(settlement.Corrections))
	for i := range claims {
		claims[i] = settlement.Corrections[i].Claim
	}
	t := s.begin(&settlement.Owner, claims, id)
	defer t.end()
	if t.live(id, kindTicket) == nil {
		return false, nil
	}
	t.remove(id)
	for i := range claims {
		if c := t.open(&claims[i]); c.claim.Cost >= 0 {
			t.charge(c, id)
		} else {
			c.Refund(c.now, &c.claim.Rule, algorithm.Charge{Amount: -c.claim.Cost, Mark: settlement.Corrections[i].Mark}, id)
			t.save(c)
		}
	}
	return true, nil
}

// Renew implements limiter.Store.
func (s *Store) Renew(_ context.Context, owner limiter.Owner, renewed limiter.Ticket, slots []limiter.Claim) (bool, error) {
	id := renewed.ID
	t := s.begin(&owner, slots, id)
	defer t.end()
	found := t.live(id, kindTicket)
	ended := func(slot limiter.Claim) bool { return !t.open(&slot).Counter.(algorithm.SlotCounter).Holds(t.now, id) }
	if found == nil || slices.ContainsFunc(slots, ended) {
		return false, nil
	}
	for _, slot := range slots {
		slot.Role, slot.Cost = limiter.Enforce, 1 // a full counter would not take a Fill
		t.charge(t.open(&slot), id)
		found.Times().Expires = max(found.Times().Expires, t.now+slot.Rule.TTL.Microseconds())
	}
	return true, nil
}

// Amend implements limiter.Store.
func (s *Store) Amend(_ context.Context, owner limiter.Owner, id limiter.ID, old, memo []byte) (bool, error) {
	t := s.begin(&owner, nil, id)
	defer t.end()
	found, ok := t.live(id, kindTicket).(*ticket)
	if ok = ok && bytes.Equal(found.memo, old); ok {
		found.memo = slices.Clone(memo)
		t.changed()
	}
	return ok, nil
}
