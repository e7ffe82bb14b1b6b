package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxGrace         = wire.Duration(90 * 24 * time.Hour)
	maxGracedSecrets = 10
)

// IssuedKey is a key with its secret, which is shown this once.
type IssuedKey struct {
	Key
	// Empty in a dry run, and if the secret was imported.
	Secret string `json:"secret" validate:"required"`
} // @name IssuedKey

func (k *IssuedKey) newSecret() {
	k.Secret = secret.APIKey.New()
	k.Hint = secret.Hint(k.Secret)
}

// Rotation gives a key a new secret.
type Rotation struct {
	// How much longer the key's earlier secrets work, up to 90d. Default: they end at once.
	Grace wire.Optional[wire.Duration] `json:"grace" swaggertype:"string" example:"1h"`
} // @name Rotation

type secretRow struct {
	Hash, TenantID, KeyID string
	EndsAt                *time.Time
}

func (secretRow) TableName() string { return "key_secrets" }

// RotateKey gives a key a new secret. Its id, owner and counters stay.
func (s *Store) RotateKey(ctx context.Context, asked wire.Edit, rotation Rotation) (issued IssuedKey, err error) {
	grace := rotation.Grace.Or(0)
	if grace < 0 || grace > maxGrace {
		return issued, fault.At("/grace", "grace must be from 0s to %v", maxGrace)
	}
	err = s.edit(ctx, asked.TenantID, func(e edit) (err error) {
		if issued.Key, err = e.unrevokedKey(asked); err != nil {
			return err
		}
		if err := e.endSecrets(asked.ID, database.Time(e.now.Add(time.Duration(grace)))); err != nil {
			return err
		}
		issued.newSecret()
		if err := e.updateKey(asked.ID, map[string]any{"hint": issued.Hint}); err != nil {
			return err
		}
		if err := e.addSecret(issued.ID, hashOf(issued.Secret)); err != nil {
			return err
		}
		return audit.Record(e.tx, issued.Key)
	})
	return issued, err
}

// endSecrets never lengthens a grace period that is running already.
func (e edit) endSecrets(keyID string, end time.Time) error {
	secrets := func() *gorm.DB { return e.in("key_secrets").Where("key_id = ?", keyID) }
	if err := secrets().Where("ends_at IS NULL OR ends_at > ?", end).Update("ends_at", end).Error; err != nil {
		return err
	}
	if err := secrets().Where("ends_at <= ?", e.now).Delete(nil).Error; err != nil {
		return err
	}
	var graced int64
	if err := secrets().Count(&graced).Error; err != nil || graced <= maxGracedSecrets {
		return err
	}
	return fault.New(fault.Conflict, "the key has %d earlier secrets in their grace period, the most it may; rotate without grace to end them", maxGracedSecrets)
}

func (e edit) addSecret(keyID string, hash secretHash) error {
	if err := e.tx.Create(&secretRow{Hash: hash.hex(), TenantID: e.tenantID, KeyID: keyID}).Error; err != nil {
		return err
	}
	return e.changed(kindKey, keyID)
}

// keyWithHash takes the SHA-256 of a secret, which may be native or imported.
func (r tenantRows) keyWithHash(hash secretHash) *gorm.DB {
	return r.in("key_secrets").Where("hash IN (?, ?)", hash.hex(), importedHash(r.tenantID, hash).hex()).Select("key_id")
}

// FindKey returns the key that has a secret, or had it until its last rotation. Nil is none.
func (s *Store) FindKey(ctx context.Context, tenantID, text string) (*Key, error) {
	if text = strings.TrimSpace(text); !MayBeImported(tenantID, text) {
		return nil, nil
	}
	var keys []*Key
	err := s.read(ctx, tenantID, func(r tenantRows) error {
		return r.in("api_keys").Where("id IN (?)", r.keyWithHash(hashOf(text))).Find(&keys).Error
	})
	return cmp.Or(keys...), err
}
