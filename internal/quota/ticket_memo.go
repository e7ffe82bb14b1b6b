package quota

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const reservationLife = time.Hour

// ticketMemo is stored with a ticket. It has the rules as they were, so that an edit of the plan
// meanwhile cannot misdirect a refund.
type ticketMemo struct {
	Claims      []ticketClaim `json:"claims"`
	Life        time.Duration `json:"life"`
	Reservation *reservation  `json:"reservation,omitzero"`
	Unsettled   []ticketClaim `json:"unsettled,omitzero"`
	Lease       *leaseMemo    `json:"lease,omitzero"`
}

// reservation is what usage has counted for a check that may yet be corrected.
type reservation struct {
	Holder catalog.Holder   `json:"holder"`
	At     time.Time        `json:"at"`
	Cost   int64            `json:"cost"`
	Units  map[string]int64 `json:"units,omitzero"`
}

type ticketClaim struct {
	limiter.Claim
	Name string `json:"name"`
	Unit string `json:"unit,omitzero"`
	// Subject is only for alerts.
	Subject string `json:"subject,omitzero"`
	// Charge is the claim's place in the ticket's Charges, or unclaimed.
	Charge int `json:"charge"`
	// More has the charges by which the reservation has grown. Cost includes them.
	More  []algorithm.Charge `json:"more,omitzero"`
	Price plan.Weights       `json:"price,omitzero"`
}

// unclaimed marks a rule that was skipped for want of its unit. Settling may still bring the amount.
const unclaimed = -1

func (m *ticketMemo) spansOwners() bool {
	return slices.ContainsFunc(m.Claims, func(c ticketClaim) bool { return c.Scope == limiter.TenantScope })
}

func takesSlot(claim limiter.Claim) bool {
	return claim.Rule.Traits().TakesTicket && claim.Cost > 0
}

func needsTicket(claim limiter.Claim) bool { return takesSlot(claim) || reports(claim) }

func (a *attempt) askForTicket() error {
	reserve := a.request.reserve
	if !reserve && !slices.ContainsFunc(a.selection.Claims, needsTicket) {
		return nil
	}
	var memo ticketMemo
	for i, claim := range a.selection.Claims {
		if applied := &a.selection.Applied[i]; needsTicket(claim) || reserve && !applied.Uncounted && claim.Rule.Gate == nil {
			memo.Claims = append(memo.Claims, a.ticketClaim(claim, applied, i))
		}
	}
	for i := range memo.Claims {
		if memo.Life = max(memo.Life, memo.Claims[i].Rule.TTL); reports(memo.Claims[i].Claim) {
			memo.Life = max(memo.Life, reportLife)
		}
	}
	if reserve {
		memo.Life = max(memo.Life, reservationLife)
	}
	if reserve && !a.exempt {
		memo.Reservation = &reservation{Holder: a.caller.Holder, At: a.at, Cost: a.request.Cost, Units: a.request.Units}
		memo.Claims = append(memo.Claims, a.lackingUnits()...)
	}
	if reserve && a.tracksUnsettled {
		memo.Unsettled = a.claimUnsettled()
	}
	asked := &limiter.Ticket{TTL: memo.Life, SpansOwners: memo.spansOwners()}
	asked.ID, a.ticket = newTicket(a.caller.Counters, a.at, reserve)
	text, err := json.Marshal(memo)
	asked.Memo, a.work.Ticket = text, asked
	return err
}

func (a *attempt) ticketClaim(claim limiter.Claim, applied *plan.Applied, charge int) ticketClaim {
	kept := ticketClaim{Claim: claim, Name: applied.Name, Unit: applied.Unit, Charge: charge, Price: applied.Price}
	if a.tracksUnsettled && claim.Rule.Traits().Durable || reports(claim) {
		kept.Subject = strings.ToValidUTF8(wire.Excerpt(applied.Subject()), "\uFFFD")
	}
	return kept
}

func (a *attempt) lackingUnits() (claims []ticketClaim) {
	if len(a.selection.Skipped) == 0 {
		return nil
	}
	all := a.caller.Plan.Counters(&a.request.Request, a.context())
	for i, applied := range all.Applied {
		if slices.Contains(a.selection.Skipped, applied.Name) && all.Claims[i].Rule.Gate == nil {
			claims = append(claims, a.ticketClaim(all.Claims[i], &applied, unclaimed))
		}
	}
	return claims
}

func (a *attempt) slotTTLMs() (shortest int64) {
	if a.ticket == "" {
		return 0
	}
	for _, claim := range a.selection.Claims {
		if ttl := Milliseconds(claim.Rule.TTL); takesSlot(claim) && (shortest == 0 || ttl < shortest) {
			shortest = ttl
		}
	}
	return shortest
}
