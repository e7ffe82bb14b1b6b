package redisstore

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Ticket implements limiter.Store.
func (s *Store) Ticket(_ context.Context, owner limiter.Owner, id limiter.ID) (*limiter.Ticket, error) {
	read := newTicketRead(owner, id)
	if s.run(read); read.err != nil || read.ticket == nil || read.settled {
		return nil, read.err
	}
	if err := s.addTenantsCharges(owner, read.ticket); err != nil {
		return nil, err
	}
	return read.ticket, nil
}

// Settle implements limiter.Store.
func (s *Store) Settle(_ context.Context, settlement limiter.Settlement) (bool, error) {
	op := newSettle(settlement.Owner, settlement.Ticket, settlement.Corrections)
	if settlement.Late != nil {
		op.proof = []byte(rand.Text())
	}
	// The tenant's part goes first, since once the owner's ticket has ended nobody can try again.
	var leftovers []operation
	if part := s.splitOffTenantsPart(op); part != nil && len(part.corrections) > 0 {
		part.proof = []byte{} // keeps its charges for a second try
		if s.run(part); part.err != nil {
			return false, part.err
		}
		leftovers = append(leftovers, newReset(part.owner, part.ticket))
	}
	s.run(op)
	s.proofs.note(op, settlement.Late, leftovers, s.config.Timeout)
	return op.done, op.err
}

// Renew implements limiter.Store.
func (s *Store) Renew(_ context.Context, owner limiter.Owner, ticket limiter.Ticket, slots []limiter.Claim) (bool, error) {
	op := newRenew(owner, ticket.ID, slots)
	part := s.splitOffTenantsPart(op)
	// Even with no slot of its own, the tenant's part must last as long as the owner's.
	if s.run(op); op.done && part != nil && ticket.SpansOwners {
		op = part
		s.run(op)
	}
	return op.done, op.err
}

// Amend implements limiter.Store.
func (s *Store) Amend(_ context.Context, owner limiter.Owner, id limiter.ID, old, memo []byte) (bool, error) {
	op := &amendment{errand: errand{owner: owner}, id: id, memos: [2][]byte{old, memo}}
	s.run(op)
	return op.done, op.err
}

type amendment struct {
	errand
	id    limiter.ID
	memos [2][]byte
	done  bool
}

func (op *amendment) encode(c *call) {
	c.start(opAmend, 0)
	for _, memo := range op.memos {
		c.record(op.owner, op.id, 0, memo)
	}
}

func (op *amendment) decode(r *reply) { op.done = r.number() == 1 }

// ticketRead finds a ticket or, if settled is true, the proof that was left in its place, as its Memo.
type ticketRead struct {
	errand
	id      limiter.ID
	ticket  *limiter.Ticket
	settled bool
}

func newTicketRead(owner limiter.Owner, id limiter.ID) *ticketRead {
	return &ticketRead{errand: errand{owner: owner}, id: id}
}

func (op *ticketRead) encode(c *call) {
	c.start(opReadTicket, 0)
	c.key(op.owner, op.id)
}

func (op *ticketRead) decode(r *reply) {
	if r.number() == 0 {
		return
	}
	charges := []algorithm.Charge{}
	expires, memo := r.record(func(from *reply) {
		charges = append(charges, algorithm.Charge{Amount: from.number(), Mark: from.number()})
	})
	op.ticket, op.settled = &limiter.Ticket{ID: op.id, Memo: memo, Charges: algorithm.Unflatten(charges)}, expires == 0
}

// ticketChange settles or renews. A renewal's corrections carry only their claims.
type ticketChange struct {
	errand
	code        byte
	ticket      limiter.ID
	corrections []limiter.Correction
	// Unless proof is nil, the ticket's key lasts for life afterwards: with the renewed ticket, or with the proof.
	proof []byte
	life  time.Duration
	done  bool
}

func newSettle(owner limiter.Owner, ticket limiter.ID, corrections []limiter.Correction) *ticketChange {
	return &ticketChange{errand: errand{owner: owner, keys: len(corrections)}, code: opSettle, ticket: ticket, corrections: corrections, life: proofLife}
}

func newRenew(owner limiter.Owner, ticket limiter.ID, slots []limiter.Claim) *ticketChange {
	op := &ticketChange{errand: errand{owner: owner, keys: len(slots)}, code: opRenew, ticket: ticket, proof: []byte{}}
	for _, slot := range slots {
		slot.Role = limiter.Enforce // a full counter would not take a Fill
		op.corrections, op.life = append(op.corrections, limiter.Correction{Claim: slot}), max(op.life, slot.Rule.TTL)
	}
	return op
}

func (op *ticketChange) encode(c *call) {
	c.start(op.code, len(op.corrections))
	if c.key(op.owner, op.ticket); op.proof != nil {
		c.record(op.owner, op.ticket, op.life, op.proof)
	} else {
		c.index(0)
	}
	for i := range op.corrections {
		c.claim(&op.owner, &op.corrections[i].Claim)
		c.numbers(op.corrections[i].Mark)
	}
}

func (op *ticketChange) decode(r *reply) { op.done = r.number() == 1 }

// reset deletes counters or records.
type reset struct {
	errand
	ids []limiter.ID
}

func newReset(owner limiter.Owner, ids ...limiter.ID) *reset {
	return &reset{errand{owner: owner, keys: len(ids)}, ids}
}

func (op *reset) encode(c *call) {
	c.start(opReset, len(op.ids))
	for _, id := range op.ids {
		c.key(op.owner, id)
	}
}

func (op *reset) decode(*reply) {}
