// Package tenant knows who is calling a management route: tenants, their members and their tokens.
package tenant

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/mail"
)

// Config sets up a Service.
type Config struct {
	DB    *database.DB
	Audit *audit.Log
	// Counters throttles sign-ups and logins.
	Counters limiter.Store
	// ClosedSignUp admits only the first tenant.
	ClosedSignUp bool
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
	signingKey []byte
	hasher     *hasher
	mailing    sync.WaitGroup
}

// Tenant is one team.
type Tenant struct {
	ID        string    `json:"id" validate:"required"`
	Name      string    `json:"name" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
} // @name Tenant

// NewService loads the key that signs JWTs, which the first node to start makes.
func NewService(ctx context.Context, config Config) (*Service, error) {
	key, err := config.DB.Remember(ctx, "signing_key", rand.Text()+rand.Text())
	return &Service{Config: config, signingKey: []byte(key), hasher: newHasher(config.HashMemoryKiB)}, err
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
