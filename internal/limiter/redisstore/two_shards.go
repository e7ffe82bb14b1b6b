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
	var split []*twoParts
	var first []operation
	for _, op := range operations {
		// Any idempotency key may be that of an earlier check in two parts.
		if check, ok := op.(*checkOperation); ok && (check.concernsTenant() || check.Idempotency != nil) {
			parts := &twoParts{whole: check, owners: r.ownersPart(check)}
			if split, op = append(split, parts), parts.owners; parts.owners == nil {
				continue
			}
		}
		first = append(first, op)
	}
	r.askTenantFirst(split)
	r.send(first)
	r.sendEach(split, func(p *twoParts) *checkOperation { p.tenants = p.tenantsPart(); return p.tenants })
	r.keepIdempotencyKeys(split)
	r.giveBack(split)
	for _, parts := range split {
		parts.merge()
	}
}

// sendEach sends the checks that are not nil.
func (r *route) sendEach(split []*twoParts, checkOf func(*twoParts) *checkOperation) {
	var checks []operation
	for _, p := range split {
		if check := checkOf(p); check != nil {
			checks = append(checks, check)
		}
	}
	r.send(checks)
}

// askTenantFirst keeps a counter that could not be given back whole from being charged for a check which
// the tenant's rules are going to refuse.
func (r *route) askTenantFirst(split []*twoParts) {
	r.sendEach(split, func(p *twoParts) *checkOperation {
		if p.owners != nil && p.whole.has(limiter.TenantScope) &&
			slices.ContainsFunc(p.owners.Claims, func(c limiter.Claim) bool { return c.Rule.Traits().RefundsInPart }) {
			p.tenants = p.whole.part(limiter.TenantScope)
			p.tenants.DryRun = true
		}
		return p.tenants
	})
	for _, p := range split {
		if p.tenants != nil && !p.tenants.Result.Allowed {
			p.owners.DryRun = true
		}
	}
}

func (op *checkOperation) has(scope limiter.Scope) bool {
	return slices.ContainsFunc(op.Claims, func(c limiter.Claim) bool { return c.Scope == scope })
}

func (op *checkOperation) concernsTenant() bool {
	return op.has(limiter.TenantScope) || op.Ticket != nil && op.Ticket.SpansOwners
}

func (op *checkOperation) part(scope limiter.Scope) *checkOperation {
	part := &checkOperation{Owner: op.Owner.In(scope), Claims: slices.Clone(op.Claims), DryRun: op.DryRun, Witnessed: !op.DryRun}
	for i := range part.Claims {
		if part.Claims[i].Scope != scope {
			part.Claims[i] = limiter.Claim{Role: limiter.Fill, Cost: int64(flag(op.Ticket != nil && op.Ticket.SpansOwners))}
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
	if part.Ticket, part.Idempotency = whole.Ticket, whole.Idempotency; !whole.concernsTenant() {
		return part
	}
	bothParts := 3 * r.config.Timeout
	if part.Ticket == nil { // only a ticket can be given back
		part.Ticket = &limiter.Ticket{ID: whole.Owner.ID("owner's part", rand.Text()), TTL: bothParts}
	}
	if key := whole.Idempotency; key != nil { // if the second part is never sent, a retry must not wait for long
		part.Idempotency = &limiter.Idempotency{ID: key.ID, TTL: bothParts, Memo: key.Memo}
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
	if p.owners.DryRun && first.Replay == nil && p.tenants != nil {
		return p.tenants // it was asked first
	}
	if p.owners.Err != nil || !slices.ContainsFunc(first.Verdicts, lacking) && (first.Replay != nil || !p.whole.concernsTenant()) {
		return nil
	}
	part.DryRun, part.Witnessed = part.DryRun || !first.Allowed || first.Replay != nil, part.Witnessed && first.Replay == nil
	if ticket := p.whole.Ticket; ticket != nil && ticket.SpansOwners {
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

// keepIdempotencyKeys gives the owner's record its whole life, once both parts have been charged.
func (r *route) keepIdempotencyKeys(split []*twoParts) {
	var renewals []operation
	for _, p := range split {
		if key := p.whole.Idempotency; key != nil && p.tenants != nil && !p.tenants.DryRun && p.tenants.Result.Allowed {
			renewal := newRenew(p.whole.Owner, key.ID, nil)
			renewal.life, renewals = key.TTL, append(renewals, renewal)
		}
	}
	r.send(renewals)
}

func (p *twoParts) merge() {
	owners, tenants := cmp.Or(p.owners, p.tenants), cmp.Or(p.tenants, p.owners)
	if owners.Err == nil && !owners.Result.Allowed && tenants.Err != nil {
		// The owner's rejection stands, whatever the tenant's rules would have said.
		tenants.Result.Verdicts = slices.Repeat([]limiter.Verdict{{Allowed: true}}, len(owners.Claims))
		owners.Result.Degraded, tenants.Err = true, nil
	}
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
