package quota

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	simulatedOwner = "simulation"
	// MaxGrants is how many grants one wallet may hold.
	MaxGrants = 100
	// NeverExpires is the expiry of a grant that has none.
	NeverExpires = 1 << 53
)

// SimulatedGrant is credit for a simulation.
type SimulatedGrant struct {
	// Default: the owner of the checks that name none.
	Owner     wire.Identifier          `json:"owner" swaggertype:"string"`
	Rule      string                   `json:"rule" validate:"required"`
	Amount    wire.Count               `json:"amount" validate:"required" swaggertype:"integer" format:"int64"`
	ExpiresAt wire.Optional[time.Time] `json:"expires_at" swaggertype:"string" format:"date-time"`
} // @name SimulatedGrant

// ValidateGrant checks the amount of a grant.
func ValidateGrant(amount wire.Count) error {
	if amount < 1 || amount > algorithm.MaxAmount {
		return fault.At("/amount", "amount must be from 1 to 10^12")
	}
	return nil
}

func validateGrants(grants []SimulatedGrant, compiled *plan.Plan) error {
	for i, grant := range grants {
		err := ValidateGrant(grant.Amount)
		if rule, ok := compiled.Rule(grant.Rule); !ok || !rule.Limits().Credits {
			err = fault.At("/rule", "rule must name a rule of the plan that has credits, not %q", wire.Excerpt(grant.Rule))
		}
		if err != nil {
			return fault.Within(err, fmt.Sprintf("/grants/%d", i), fmt.Sprintf("grants[%d]", i))
		}
	}
	return nil
}

// grant fills the wallets at the end of time, so that they outlast any timeline.
func (b *Sandbox) grant(ctx context.Context, grants []SimulatedGrant) {
	start := b.now
	b.now = time.Date(lastSimulatedYear+1, time.January, 1, 0, 0, 0, 0, time.UTC)
	for i, grant := range grants {
		owner, expires := simulatedAccount(cmp.Or(strings.TrimSpace(string(grant.Owner)), simulatedOwner)).Counters, int64(NeverExpires)
		if grant.ExpiresAt.Set {
			expires = grant.ExpiresAt.Value.UnixMicro()
		}
		b.store.SyncWallets(ctx, []*limiter.WalletSync{{
			Sync:   limiter.Sync{Owner: owner, ID: owner.Wallet(grant.Rule)},
			Wallet: algorithm.Wallet{Grants: []algorithm.Grant{{Serial: algorithm.FirstGrant + int64(i), Amount: int64(grant.Amount), Expires: expires}}},
		}})
	}
	b.now = start
}
