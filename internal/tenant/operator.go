package tenant

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

var wrongOperatorTokens = throttle{"wrong operator tokens", 10, 15 * time.Minute}

// AuthenticateOperator compares a token with the operator's. An address that has sent too many wrong ones gets the same
// answer for the right one, so that it learns nothing by going on.
func (s *Service) AuthenticateOperator(ctx context.Context, given, token string, from netip.Addr) error {
	refusal, claim := fault.New(fault.Unauthenticated, "send HEADGATE_OPERATOR_TOKEN as Authorization: Bearer; nothing else works here"), wrongOperatorTokens.of(network(from))
	switch {
	case given == "":
		return refusal
	case subtle.ConstantTimeCompare([]byte(secret.Hash(given)), []byte(secret.Hash(token))) != 1:
		_, err := s.attempt(ctx, claim)
		return cmp.Or(err, error(refusal))
	}
	check := &limiter.Check{Owner: throttleOwner, Claims: []limiter.Claim{claim}, DryRun: true}
	if s.Counters.Decide(ctx, check); check.Err != nil || check.Result.Allowed {
		return check.Err
	}
	return lockedOut(check.Result.Verdicts)
}

// AllOwners starts a query on the owners of all tenants, with the columns tenant_id and email.
func AllOwners(db *gorm.DB) *gorm.DB { return db.Table("memberships").Where("role = ?", Owner) }

// Found makes a tenant for somebody else, whether or not sign-up is open, and invites its first member.
func (s *Service) Found(ctx context.Context, name, founder string, first InvitationRequest) (made Tenant, issued IssuedInvitation, err error) {
	if name, err = wire.Label("name", name); err != nil {
		return made, issued, err
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if made, _, err = s.createTenant(tx, name); err != nil {
			return err
		}
		if issued, err = s.issueInvitation(tx, made.ID, founder, first); err != nil {
			return err
		}
		details := map[string]string{"name": name, "invited": cmp.Or(issued.Email, "any address")}
		return s.Audit.Write(tx, audit.Entry{TenantID: made.ID, Actor: founder, Action: "tenant.created", Target: made.ID, Details: details})
	})
	return made, issued, err
}

// Erase is the operator's deletion of a tenant. Closed sign-up stays closed even after the last, since the operator
// can make another.
func (s *Service) Erase(ctx context.Context, tenantID string) error {
	return s.erase(ctx, tenantID, func(*gorm.DB) error { return nil })
}
