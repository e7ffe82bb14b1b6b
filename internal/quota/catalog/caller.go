package catalog

import (
	"context"
	"crypto/sha256"
	"net/netip"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Holder says whose key made a check.
type Holder struct {
	TenantID, KeyID, Owner, PlanName string
}

// OwnerOf is whose counter a claim is on. It is empty for one that all owners share.
func (h *Holder) OwnerOf(claim *limiter.Claim) string {
	if claim.Scope == limiter.TenantScope {
		return ""
	}
	return h.Owner
}

// Caller is all that a check needs to know about its key.
type Caller struct {
	*Account
	Plan *plan.Plan
	Load plan.Load
	// Terms is nil if the owner has none.
	Terms *plan.Terms
	// Disabled says that the key is not enabled, or its owner is suspended.
	Disabled bool
	// Meta is the key's over the owner's, as compact JSON. It is empty if neither has any.
	Meta wire.Raw
}

// Account is the part of a Caller that does not change with the plan's rules or the owner's terms.
type Account struct {
	Holder
	// Counters names the owner's counters.
	Counters    limiter.Owner
	ReportsLoad bool
	// Attrs are added to each check, in place of the caller's own of the same names.
	Attrs map[string]wire.Text
	// AllowedIPs is nil for a key that works from any address.
	AllowedIPs []netip.Prefix
}

var (
	errUnknownKey = fault.New(fault.Unauthenticated, "the API key is unknown")
	errNotAKey    = fault.New(fault.Unauthenticated, "send an API key (hgk_…) as Authorization: Bearer; a sign-in or a management token does not work here")
)

// Authenticate finds who an API key's secret belongs to. It asks the database only about a secret that
// it does not know, and then shares one throttled refresh with every other such caller.
func (c *Cache) Authenticate(ctx context.Context, text string, now time.Time) (Caller, error) {
	if !secret.APIKey.Fits(text) {
		return Caller{}, errNotAKey
	}
	hash := secretHash(sha256.Sum256([]byte(text)))
	found, ok := c.secrets.Load(hash)
	if !ok {
		if err := c.awaitRefresh(ctx); err != nil {
			return Caller{}, err
		}
		if found, ok = c.secrets.Load(hash); !ok {
			return Caller{}, errUnknownKey
		}
	}
	known := found.(*cachedSecret)
	if err := known.validate(now); err != nil {
		return Caller{}, err
	}
	return c.callerFor(ctx, known.key, known.key.owner)
}

func (s *cachedSecret) validate(now time.Time) error {
	switch {
	case s.key.revoked:
		return fault.New(fault.Unauthenticated, "the API key was revoked")
	case s.key.expiresAt != nil && !now.Before(*s.key.expiresAt):
		return fault.New(fault.Unauthenticated, "the API key expired at %s", s.key.expiresAt.Format(time.RFC3339))
	case s.endsAt != nil && !now.Before(*s.endsAt):
		return fault.New(fault.Unauthenticated, "the API key was rotated, and this secret's grace period is over")
	}
	return nil
}

// CallerOf finds a key by its id, whether or not the key is still live.
func (c *Cache) CallerOf(ctx context.Context, tenantID, keyID string) (Caller, error) {
	var key *cachedKey
	var owner *cachedOwner
	err := c.inTurn(ctx, func() error {
		err := c.catchUp(ctx)
		if key = c.keys[keyID]; key != nil {
			owner = c.owners[ownerName{key.TenantID, key.Owner}]
		}
		return err
	})
	if err != nil {
		return Caller{}, err
	}
	if key == nil || key.TenantID != tenantID {
		return Caller{}, fault.New(fault.NotFound, "there is no key %q", wire.Excerpt(keyID))
	}
	return c.callerFor(ctx, key, owner)
}

func (c *Cache) callerFor(ctx context.Context, k *cachedKey, owner *cachedOwner) (Caller, error) {
	if k.plan == nil {
		return Caller{}, fault.New(fault.NotFound, "the key's plan, %q, was deleted", k.PlanName)
	}
	state := k.plan.Load()
	if state.plan == nil && state.pending != nil {
		ctx, cancel := context.WithTimeout(ctx, c.patience)
		defer cancel()
		state.pending.await(ctx)
		if state = k.plan.Load(); state.pending != nil && state.plan == nil {
			return Caller{}, fault.New(fault.Unavailable, "this node is still compiling the new plan %q; try again in a moment", k.PlanName)
		}
	}
	if state.plan == nil {
		return Caller{}, fault.New(fault.Unavailable, "this node cannot read plan %q, which a later release wrote; upgrade it", k.PlanName)
	}
	return Caller{Account: &k.Account, Plan: state.plan, Load: state.load, Terms: owner.currentTerms()}, nil
}
