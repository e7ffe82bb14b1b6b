package tenant

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// lastUsePrecision spares most calls a write.
const lastUsePrecision = time.Minute

var roleOfAccess = map[string]Role{"read": Viewer, "write": Editor}

// TokenRequest describes a management token to make.
type TokenRequest struct {
	Name   string `json:"name" validate:"required" example:"ci"`
	Access string `json:"access" validate:"required" enums:"read,write"`
} // @name TokenRequest

// Token lets a program use the management routes.
type Token struct {
	ID       string `json:"id" validate:"required"`
	TenantID string `json:"-"`
	TokenRequest
	SecretHash string `json:"-"`
	// The start of the secret.
	Hint       string     `json:"hint" validate:"required"`
	CreatedBy  string     `json:"created_by" validate:"required"`
	CreatedAt  time.Time  `json:"created_at" validate:"required" format:"date-time"`
	LastUsedAt *time.Time `json:"last_used_at,omitzero" format:"date-time"`
} // @name Token

// IssuedToken is a token with its secret, which is shown this once.
type IssuedToken struct {
	Token
	Secret string `json:"secret" validate:"required"`
} // @name IssuedToken

// CreateToken makes a management token.
func (s *Service) CreateToken(ctx context.Context, who *Principal, request TokenRequest) (issued IssuedToken, err error) {
	if request.Name, err = wire.Label("name", request.Name); err != nil {
		return issued, err
	}
	if _, ok := roleOfAccess[request.Access]; !ok {
		return issued, fault.At("/access", `access must be "read" or "write"`)
	}
	issued.Secret = secret.ManagementToken.New()
	issued.Token = Token{
		ID: secret.NewID("tok"), TenantID: who.TenantID, TokenRequest: request, CreatedBy: who.Name, CreatedAt: s.now(),
		SecretHash: secret.Hash(issued.Secret), Hint: secret.Hint(issued.Secret),
	}
	return issued, s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := requireRoom(tx, "tokens", who.TenantID); err != nil {
			return err
		}
		if err := tx.Create(&issued.Token).Error; err != nil {
			return err
		}
		return audit.Record(tx, issued.Token)
	})
}

// Tokens lists a tenant's management tokens.
func (s *Service) Tokens(ctx context.Context, tenantID string, page wire.Page) (wire.List[Token], error) {
	return database.ListNewest(ctx, s.DB, "tokens", tenantID, page, func(t *Token) string { return t.ID })
}

// RevokeToken ends a management token at once.
func (s *Service) RevokeToken(ctx context.Context, tenantID, id string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := audit.Record(tx, nil); err != nil {
			return err
		}
		return database.Found(database.OfTenant(tx, "tokens", tenantID).Where("id = ?", id).Delete(nil), "token", id)
	})
}

func (s *Service) authenticateToken(ctx context.Context, text string) (*Principal, error) {
	var token Token
	err := s.DB.Read(ctx, func(db *gorm.DB) error { return db.Where("secret_hash = ?", secret.Hash(text)).Find(&token).Error })
	if err != nil {
		return nil, err
	}
	if token.ID == "" {
		return nil, fault.New(fault.Unauthenticated, "the management token is unknown or was revoked")
	}
	if now := s.now(); token.LastUsedAt == nil || now.Sub(*token.LastUsedAt) > lastUsePrecision {
		err = s.DB.Write(ctx, func(tx *gorm.DB) error {
			return database.OfTenant(tx, "tokens", token.TenantID).Where("id = ?", token.ID).Update("last_used_at", now).Error
		})
	}
	if errors.Is(err, database.ErrUnavailable) {
		err = nil // a database that is read-only or full can still answer a token that only reads
	}
	return &Principal{TenantID: token.TenantID, Role: roleOfAccess[token.Access], Name: "token:" + token.Name}, err
}
