package redisstore

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// In a Cluster, an owner's counters and those that the whole tenant shares can be on different servers,
// and no script reaches both. A check on both is then decided in two parts: the owner's, and then the
// tenant's. If the second refuses, the first is given back. So no limit is exceeded, but until then
// another check can be rejected for a charge that will not stand.
//
// Each part has a place for every claim. Those of the other part are blank, and script/elsewhere.lua
// gives them this usage and charge, which no counter can have, so that two answers or tickets can be
// merged by position.
const elsewhere = algorithm.MaxUsed + 1

var errHalfDecided = fmt.Errorf("%w: a check with the same idempotency key is still being decided", limiter.ErrOverloaded)

type twoParts struct {
	whole, owners, tenants *checkOperation
}

func (r *route) sendInCluster(operations []operation) {
	var first, second []operation
	var split []*twoParts
	for _, op := range operations {
		check, isCheck := op.(*checkOperation)
		// Any idempotency key may be that of an earlier check in two parts.
		if !isCheck || !check.concernsTenant() && check.Idempotency == nil {
			first = append(first, op)
			continue
		}
		parts := &twoParts{whole: check, owners: r.ownersPart(check)}
		if split = append(split, parts); parts.owners != nil {
			first = append(first, parts.owners)
		}
	}
	r.send(first)
	for _, parts := range split {
		if parts.tenants = parts.tenantsPart(); parts.tenants != nil {
			second = append(second, parts.tenants)
		}
	}
	r.send(second)
	r.giveBack(split)
	for _, parts := range split {
		parts.merge()
	}
}

func (op *checkOperation) has(scope limiter.Scope) bool {
	return slices.ContainsFunc(op.Claims, func(c limiter.Claim) bool { return c.Scope == scope })
}

func (op *checkOperation) concernsTenant() bool {
	return op.has(limiter.TenantScope) || op.Ticket != nil && op.Ticket.MayChargeTenant
}

func (op *checkOperation) part(scope limiter.Scope) *checkOperation {
	part := &checkOperation{Owner: op.Owner.In(scope), Claims: slices.Clone(op.Claims), DryRun: op.DryRun}
	for i := range part.Claims {
		if part.Claims[i].Scope != scope {
			part.Claims[i] = limiter.Claim{Role: limiter.Fill}
		}
	}
	return part
}

// ownersPart is nil if there is nothing to ask or keep on the owner's server.
func (r *route) ownersPart(whole *checkOperation) *checkOperation {
	if !whole.has(limiter.OwnerScope) && whole.Ticket == nil && whole.Idempotency == nil {
		return nil
	}
	part := whole.part(limiter.OwnerScope)
	if part.Ticket, part.Idempotency = whole.Ticket, whole.Idempotency; part.Ticket == nil && whole.concernsTenant() {
		// Only a ticket can be given back.
		part.Ticket = &limiter.Ticket{ID: whole.Owner.ID("owner's part", rand.Text()), TTL: 3 * r.config.Timeout}
	}
	return part
}

// tenantsPart is nil if the owner's part has failed, or is the whole answer.
func (p *twoParts) tenantsPart() *checkOperation {
	part := p.whole.part(limiter.TenantScope)
	if p.owners == nil {
		return part
	}
	first := p.owners.Result
	lacking := func(v limiter.Verdict) bool { return v.Used == elsewhere }
	if p.owners.Err != nil || !slices.ContainsFunc(first.Verdicts, lacking) && (first.Replay != nil || !p.whole.concernsTenant()) {
		return nil
	}
	part.DryRun = part.DryRun || !first.Allowed || first.Replay != nil
	if ticket := p.whole.Ticket; ticket != nil {
		part.Ticket = &limiter.Ticket{ID: part.Owner.ID(string(ticket.ID[:])), TTL: ticket.TTL}
	}
	if key := p.whole.Idempotency; key != nil && first.Allowed {
		memo := key.Memo
		if first.Replay != nil {
			memo = first.Replay
		}
		part.Idempotency = &limiter.Idempotency{ID: part.Owner.ID(string(key.ID[:]), string(memo)), TTL: key.TTL}
	}
	return part
}

// giveBack undoes each owner's part that was charged for nothing, and reads its counters again. If that
// fails the charge stays, which errs on the side of the limit.
func (r *route) giveBack(split []*twoParts) {
	refused := slices.DeleteFunc(slices.Clone(split), func(p *twoParts) bool {
		return p.owners == nil || p.tenants == nil || p.tenants.DryRun || p.tenants.Result.Allowed
	})
	reads, rereads := make([]operation, len(refused)), make([]*checkOperation, len(refused))
	for i, p := range refused {
		reads[i] = newTicketRead(p.owners.Owner, p.owners.Ticket.ID)
	}
	// Waiting for the tenant's server may have used up the check's time, and a quota must not pay for that.
	r.budget = newBudget(r.config.Timeout)
	r.send(reads)
	var undos []operation
	for i, p := range refused {
		if ticket := reads[i].(*ticketRead).ticket; ticket != nil {
			undos = append(undos, newSettle(p.owners.Owner, ticket.ID, limiter.Refunds(p.owners.Claims, ticket)))
		}
		if key := p.owners.Idempotency; key != nil {
			undos = append(undos, newReset(p.owners.Owner, key.ID))
		}
		rereads[i] = &checkOperation{Owner: p.owners.Owner, Claims: p.owners.Claims, DryRun: true}
		undos = append(undos, rereads[i])
	}
	r.send(undos)
	for i, p := range refused {
		if rereads[i].Err == nil {
			p.owners = rereads[i]
		}
	}
}

func (p *twoParts) merge() {
	owners, tenants := cmp.Or(p.owners, p.tenants), cmp.Or(p.tenants, p.owners)
	err := cmp.Or(tenants.Err, owners.Err)
	if err == nil && owners.Result.Replay != nil && tenants.Result.Replay == nil {
		err = errHalfDecided
	}
	if err != nil {
		p.whole.fail(err)
		return
	}
	result := owners.Result
	result.Allowed = result.Allowed && tenants.Result.Allowed
	for i, verdict := range result.Verdicts {
		if verdict.Used == elsewhere {
			result.Verdicts[i] = tenants.Result.Verdicts[i]
		}
	}
	p.whole.Result, p.whole.Err = result, nil
}

// addTenantsCharges completes a ticket that was issued in two parts.
func (s *Store) addTenantsCharges(owner limiter.Owner, ticket *limiter.Ticket) error {
	var read *ticketRead
	for i := range ticket.Charges {
		if ticket.Charges[i].Amount != elsewhere {
			continue
		}
		if tenant := owner.In(limiter.TenantScope); read == nil {
			read = newTicketRead(tenant, tenant.ID(string(ticket.ID[:])))
			if s.run(read); read.err != nil {
				return read.err
			}
		}
		if ticket.Charges[i].Amount = limiter.NotCharged; read.ticket != nil {
			ticket.Charges[i] = read.ticket.Charges[i]
		}
	}
	return nil
}

// splitOffTenantsPart moves the corrections of the tenant's counters to a change of their own. Outside a
// Cluster it returns nil.
func (s *Store) splitOffTenantsPart(op *ticketChange) *ticketChange {
	if !s.servers.Cluster {
		return nil
	}
	part, all := *op, op.corrections
	part.owner = op.owner.In(limiter.TenantScope)
	part.ticket, part.corrections, op.corrections = part.owner.ID(string(op.ticket[:])), nil, nil
	for _, correction := range all {
		if correction.Claim.Scope == limiter.TenantScope {
			part.corrections = append(part.corrections, correction)
		} else {
			op.corrections = append(op.corrections, correction)
		}
	}
	return &part
}
