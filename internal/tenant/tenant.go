// Package tenant knows who is calling a management route: tenants, the people in them, and their tokens.
package tenant

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/mail"
	"github.com/headgate-quota/headgate/internal/sso"
)

// Config sets up a Service.
type Config struct {
	DB    *database.DB
	Audit *audit.Log
	// SigningKey signs JWTs. It is empty for `headgate reset-password`, which signs nobody in.
	SigningKey string
	// Counters throttles sign-ups and logins.
	Counters limiter.Store
	// ClosedSignUp admits only the first tenant.
	ClosedSignUp bool
	// Provider is nil if there is no single sign-on.
	Provider *sso.Provider
	// CallbackOrigin is where the provider sends browsers back to. If it is empty, each goes back to where it came from.
	CallbackOrigin string
	// PasswordsOff leaves the provider as the only way in.
	PasswordsOff bool
	// HashMemoryKiB is what hashing a password takes. Zero is the safe default.
	HashMemoryKiB uint32
	// OnSignUp runs in the transaction that creates a tenant. It may be nil.
	OnSignUp func(tx *gorm.DB, tenantID string) error
	// OnDelete runs before a tenant's rows are deleted.
	OnDelete func(ctx context.Context, tenantID string) error
	// Mailer is nil if the server sends no mail.
	Mailer *mail.Mailer
	// PublicURL starts the links of invitations and password resets.
	PublicURL string
	Logger    *slog.Logger
	Now       func() time.Time
}

// Service signs people up and in.
type Service struct {
	Config
	hasher  *hasher
	mailing sync.WaitGroup
}

// Tenant is one team.
type Tenant struct {
	ID        string    `json:"id" validate:"required"`
	Name      string    `json:"name" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
	// The operator has suspended it: its checks are refused, and its members can only read.
	Suspended        bool   `json:"suspended,omitzero"`
	SuspensionReason string `json:"suspension_reason,omitzero"`
} // @name Tenant

// NewService returns a Service that is ready for use.
func NewService(config Config) *Service {
	return &Service{Config: config, hasher: newHasher(config.HashMemoryKiB)}
}

// Close waits for mail that is on its way.
func (s *Service) Close() error {
	s.mailing.Wait()
	return nil
}

func (s *Service) now() time.Time { return database.Time(s.Now()) }

// Tenant returns one tenant.
func (s *Service) Tenant(ctx context.Context, tenantID string) (found Tenant, err error) {
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		return database.Found(db.Where("id = ?", tenantID).Take(&found), "tenant", tenantID)
	})
	return found, err
}
