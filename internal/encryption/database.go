package encryption

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

// The key that signs JWTs is a setting with one of these names. Whichever key encrypts it is the one that the database
// is under, and its row is the lock that keeps a move apart from other writes.
const (
	plainSigningKey     = "signing_key"
	encryptedSigningKey = "signing_key_encrypted"
	// leftovers is set while the database's files may still hold values as they were before a move.
	leftovers   = "leftover_secrets"
	moveTimeout = 10 * time.Minute
)

var (
	// ErrWrongKey stops a node that cannot read the database.
	ErrWrongKey = errors.New("the database's secrets are encrypted with another key, and were left as they are. Give that key; " +
		"to change to a new one, give the old one as HEADGATE_PREVIOUS_SECRET_KEY")
	// ErrNoKey is ErrWrongKey for a node that has no key at all.
	ErrNoKey = errors.New("is not set, but the database's secrets are encrypted, and were left as they are. Give the key that they were encrypted with")

	errLeftBehind = fault.New(fault.Unavailable, "channels are encrypted with a key that this node does not have; "+
		"other nodes serve them until it is restarted with the new HEADGATE_SECRET_KEY")
)

func readSigningKey(tx *gorm.DB) (stored database.Setting, err error) {
	err = tx.Where("name IN ?", []string{plainSigningKey, encryptedSigningKey}).Find(&stored).Error
	return stored, err
}

// KeyInUse returns the key that the database is under, or an Unavailable fault if this node lacks it.
func (r Keyring) KeyInUse(db *gorm.DB) (Key, error) {
	stored, err := readSigningKey(db)
	if err != nil {
		return Key{}, err
	}
	key, err := r.keyOf(stored.Value)
	if err != nil {
		return Key{}, errLeftBehind
	}
	return key, nil
}

// HoldKey is KeyInUse for a transaction that writes. No move starts until it ends. Call it before locking any other row.
func (r Keyring) HoldKey(tx *gorm.DB) (Key, error) {
	return r.KeyInUse(tx.Clauses(clause.Locking{Strength: "SHARE"}))
}

// A Mover rewrites those values of its table that the wanted key did not write, and returns how many.
type Mover func(tx *gorm.DB, keys Keyring, logger *slog.Logger) (moved int, err error)

// Adopt moves the database to the wanted key. It returns the key that signs JWTs, which the first node to start makes.
func (r Keyring) Adopt(ctx context.Context, db *database.DB, move Mover, logger *slog.Logger) (signingKey string, err error) {
	var stored database.Setting
	var moved int
	err = db.WriteWithin(ctx, moveTimeout, func(tx *gorm.DB) (err error) {
		if stored, signingKey, err = r.lockSigningKey(tx); err != nil || !r.Wanted.Encrypts() && stored.Name == plainSigningKey {
			return err
		}
		if moved, err = move(tx, r, logger); err != nil || moved == 0 && r.Wanted.Wrote(stored.Value) {
			return err
		}
		moved++
		if _, err := database.SetOnce(tx, database.Setting{Name: leftovers, Value: "true"}); err != nil {
			return err
		}
		return tx.Where("name = ?", stored.Name).Updates(r.asSetting(signingKey)).Error
	})
	switch {
	case err != nil:
		return "", err
	case moved > 0 && r.Wanted.Encrypts():
		logger.Info("encrypted the database's secrets with HEADGATE_SECRET_KEY", "values", moved)
	case moved > 0:
		logger.Warn("decrypted the database's secrets, since only HEADGATE_PREVIOUS_SECRET_KEY is set", "values", moved)
	}
	if err := eraseLeftovers(ctx, db); err != nil {
		logger.Warn("the database's files may still hold earlier copies of its secrets; the next start tries again to erase them", "error", err)
	}
	return signingKey, nil
}

func (r Keyring) asSetting(signingKey string) *database.Setting {
	if !r.Wanted.Encrypts() {
		return &database.Setting{Name: plainSigningKey, Value: signingKey}
	}
	return &database.Setting{Name: encryptedSigningKey, Value: r.Wanted.Encrypt(signingKey, encryptedSigningKey)}
}

func (r Keyring) lockSigningKey(tx *gorm.DB) (stored database.Setting, signingKey string, err error) {
	// An index lets only one of the two names exist, so this adds nothing if there is a key under either.
	if _, err := database.SetOnce(tx, *r.asSetting(rand.Text() + rand.Text())); err != nil {
		return stored, "", err
	}
	if stored, err = readSigningKey(tx.Clauses(clause.Locking{Strength: "UPDATE"})); err != nil {
		return stored, "", err
	}
	signingKey, err = r.Decrypt(stored.Value, stored.Name)
	switch {
	case errors.Is(err, errUnknownKey) && !r.Wanted.Encrypts() && !r.Previous.Encrypts():
		return stored, "", ErrNoKey
	case errors.Is(err, errUnknownKey):
		return stored, "", ErrWrongKey
	case err != nil, stored.Name == encryptedSigningKey && signingKey == stored.Value, signingKey == "":
		return stored, "", fmt.Errorf("the key that signs JWTs, in the table settings, cannot be read: %w", errDamaged)
	}
	return stored, signingKey, nil
}

func eraseLeftovers(ctx context.Context, db *database.DB) error {
	if left, err := db.Get(ctx, leftovers); err != nil || left == "" {
		return err
	}
	if err := db.Vacuum(ctx, moveTimeout, "settings", "channels", "deliveries"); err != nil {
		return err
	}
	return db.Write(ctx, func(tx *gorm.DB) error { return tx.Where("name = ?", leftovers).Delete(&database.Setting{}).Error })
}
