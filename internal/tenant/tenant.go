// Package tenant knows who is calling a management route: tenants, their members and their tokens.
package tenant

import (
	"context"
	"crypto/rand"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
)

// Config sets up a Service.
type Config struct {
	DB *database.DB
	// Counters throttles sign-ups and logins.
	Counters limiter.Store
	// ClosedSignUp admits only the first tenant.
	ClosedSignUp bool
	// OnSignUp runs in the transaction that creates a tenant. It may be nil.
	OnSignUp func(tx *gorm.DB, tenantID string) error
	Now      func() time.Time
}

// Service signs people up and in.
type Service struct {
	Config
	signingKey []byte
	hasher     *hasher
}

// Tenant is one team.
type Tenant struct {
	ID        string    `json:"id" validate:"required"`
	Name      string    `json:"name" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
} // @name Tenant

type setting struct{ Name, Value string }

// NewService loads the key that signs JWTs, which the first node to start makes.
func NewService(ctx context.Context, config Config) (*Service, error) {
	key := setting{Name: "signing_key", Value: rand.Text() + rand.Text()}
	err := config.DB.Write(ctx, func(tx *gorm.DB) error {
		if _, err := setOnce(tx, key); err != nil {
			return err
		}
		return tx.Where("name = ?", key.Name).Take(&key).Error
	})
	return &Service{Config: config, signingKey: []byte(key.Value), hasher: newHasher()}, err
}

// setOnce reports false, and changes nothing, if the setting has a value already.
func setOnce(tx *gorm.DB, s setting) (bool, error) {
	result := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&s)
	return result.RowsAffected > 0, result.Error
}

func (s *Service) now() time.Time { return database.Time(s.Now()) }

// Tenant returns one tenant.
func (s *Service) Tenant(ctx context.Context, tenantID string) (found Tenant, err error) {
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		return database.Found(db.Where("id = ?", tenantID).Take(&found), "tenant", tenantID)
	})
	return found, err
}
