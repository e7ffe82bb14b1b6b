package catalog

import (
	"context"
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
	// Disabled says that the key is not enabled, or that its owner or its tenant is suspended.
	Disabled bool
	// Meta is the key's over the owner's, as compact JSON. It is empty if neither has any.
	Meta wire.Raw
	// AllowedIPs is nil for a key that works from any address.
	AllowedIPs []netip.Prefix
}

// Account is the part of a Caller that does not change with the plan's rules or the owner's terms.
type Account struct {
	Holder
	// Counters names the owner's counters.
	Counters    limiter.Owner
	ReportsLoad bool
	// Attrs are added to each check, in place of the caller's own of the same names.
	Attrs map[string]wire.Text
}

var (
	errUnknownKey = fault.New(fault.Unauthenticated, "the API key is unknown")
	errNotAKey    = fault.New(fault.Unauthenticated, "send an API key (hgk_…) as Authorization: Bearer; a sign-in or a management token does not work here. "+
		"An imported key needs X-Headgate-Tenant, and has at most 1,024 bytes")
)

// Authenticate finds who a native secret belongs to.
func (c *Cache) Authenticate(ctx context.Context, text string, now time.Time) (Caller, error) {
	return c.AuthenticateWithImports(ctx, "", text, now)
}

// AuthenticateWithImports also knows the secrets that one tenant has imported. It still finds any tenant's native
// secret, so the transport must compare the tenants.
func (c *Cache) AuthenticateWithImports(ctx context.Context, tenantID, text string, now time.Time) (Caller, error) {
	known, err := c.findSecret(ctx, tenantID, text)
	if err != nil {
		return Caller{}, err
	}
	if err := known.validate(now); err != nil {
		return Caller{}, err
	}
	return c.callerFor(ctx, known.key, known.key.owner)
}

// findSecret asks the database only about a secret that it does not know, and then shares one throttled refresh with
// every other such caller.
func (c *Cache) findSecret(ctx context.Context, tenantID, text string) (*cachedSecret, error) {
	native := secret.APIKey.Fits(text)
	if !native && !MayBeImported(tenantID, text) {
		return nil, errNotAKey
	}
	known, settled := c.lookUp(tenantID, text)
	if settled {
		return known, nil
	}
	err := c.awaitRefresh(ctx)
	switch known, _ = c.lookUp(tenantID, text); {
	case known != nil:
		return known, nil
	case err != nil && native:
		// Clients may fail open on this error, so not just any text gets it.
		return nil, err
	}
	return nil, errUnknownKey
}

// lookUp prefers the tenant's import to another tenant's native secret. So that one is not settled: a refresh may bring an import.
func (c *Cache) lookUp(tenantID, text string) (known *cachedSecret, settled bool) {
	hash := hashOf(text)
	if secret.APIKey.Fits(text) {
		if found, ok := c.secrets.Load(hash); ok {
			known = found.(*cachedSecret)
		}
	}
	if known != nil && known.key.TenantID == tenantID || !MayBeImported(tenantID, text) {
		return known, known != nil
	}
	if found, ok := c.secrets.Load(importedHash(tenantID, hash)); ok {
		return found.(*cachedSecret), true
	}
	return known, false
}

func (s *cachedSecret) validate(now time.Time) error {
	switch {
	case s.key.revoked():
		return fault.New(fault.Unauthenticated, "the API key was revoked")
	case s.key.terms != nil && s.key.terms.expiresAt != nil && !now.Before(*s.key.terms.expiresAt):
		return fault.New(fault.Unauthenticated, "the API key expired at %s", s.key.terms.expiresAt.Format(time.RFC3339))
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
	caller := Caller{Account: &k.Account, Plan: state.plan, Load: state.load, Terms: owner.currentTerms()}
	caller.heed(k.terms)
	caller.Disabled = caller.Disabled || k.tenant.suspension.Load() != nil
	return caller, nil
}
