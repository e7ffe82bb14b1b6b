package quota

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

const reservationLife = time.Hour

// holdMemo is stored with a ticket. It has the rules as they were, so that an edit of the plan
// meanwhile cannot misdirect a refund.
type holdMemo struct {
	Claims      []heldClaim   `json:"claims"`
	Life        time.Duration `json:"life"`
	Reservation *reservation  `json:"reservation,omitzero"`
}

// reservation is what usage has counted for a check that may yet be corrected.
type reservation struct {
	Holder catalog.Holder   `json:"holder"`
	At     time.Time        `json:"at"`
	Cost   int64            `json:"cost"`
	Units  map[string]int64 `json:"units,omitzero"`
}

type heldClaim struct {
	limiter.Claim
	Name string `json:"name"`
	Unit string `json:"unit,omitzero"`
	// Charge is the claim's place in the receipt, or unclaimed.
	Charge int `json:"charge"`
}

// unclaimed marks a rule that was skipped for want of its unit. Settling may still bring the amount.
const unclaimed = -1

func takesSlot(claim limiter.Claim) bool {
	return claim.Rule.Algorithm == limiter.Concurrency && claim.Cost > 0
}

func (a *attempt) askForTicket() error {
	reserve := a.request.reserve
	if !reserve && !slices.ContainsFunc(a.selection.Claims, takesSlot) {
		return nil
	}
	var memo holdMemo
	for i, claim := range a.selection.Claims {
		if applied := &a.selection.Applied[i]; takesSlot(claim) || reserve && !applied.Uncounted {
			memo.Claims = append(memo.Claims, heldClaim{Claim: claim, Name: applied.Name, Unit: applied.Unit, Charge: i})
		}
	}
	for i := range memo.Claims {
		memo.Life = max(memo.Life, memo.Claims[i].Rule.TTL)
	}
	if reserve {
		memo.Life = max(memo.Life, reservationLife)
	}
	if reserve && !a.exempt {
		memo.Reservation = &reservation{Holder: a.caller.Holder, At: a.at, Cost: a.request.Cost, Units: a.request.Units}
		memo.Claims = append(memo.Claims, a.lackingUnits()...)
	}
	hold := &limiter.Hold{TTL: memo.Life}
	hold.ID, a.ticket = newTicket(a.caller.Scope, a.at, reserve)
	text, err := json.Marshal(memo)
	hold.Memo, a.work.Hold = text, hold
	return err
}

func (a *attempt) lackingUnits() (claims []heldClaim) {
	if len(a.selection.Skipped) == 0 {
		return nil
	}
	all := a.caller.Plan.Counters(&a.request.Request, a.context())
	for i, applied := range all.Applied {
		if slices.Contains(a.selection.Skipped, applied.Name) {
			claims = append(claims, heldClaim{Claim: all.Claims[i], Name: applied.Name, Unit: applied.Unit, Charge: unclaimed})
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
