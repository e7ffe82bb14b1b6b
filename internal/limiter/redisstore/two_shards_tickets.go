package redisstore

import "github.com/headgate-quota/headgate/internal/limiter"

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
	if !s.servers.Sharded() {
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
