package node

import (
	"context"
	"errors"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/encryption"
)

// SecretSettings are embedded in Settings.
type SecretSettings struct {
	SecretKey         string `placeholder:"TEXT" help:"Encrypt channels' URLs and secrets, and the JWT key, in the database. At least 32 characters. Default: no encryption."`
	PreviousSecretKey string `placeholder:"TEXT" help:"A second key that only decrypts: the old one while you change keys, or alone to turn encryption off."`
}

// openSecrets comes before anything else that writes, so that a wrong key changes nothing.
func (n *Node) openSecrets(ctx context.Context) (err error) {
	if n.keyring.Wanted, err = encryption.NewKey(n.config.SecretKey); err != nil {
		return wrong("SECRET_KEY", err)
	}
	if n.keyring.Previous, err = encryption.NewKey(n.config.PreviousSecretKey); err != nil {
		return wrong("PREVIOUS_SECRET_KEY", err)
	}
	n.signingKey, err = n.keyring.Adopt(ctx, n.services.DB, delivery.MoveTargets, n.config.Logger)
	if errors.Is(err, encryption.ErrWrongKey) || errors.Is(err, encryption.ErrNoKey) {
		return wrong("SECRET_KEY", err)
	}
	return err
}
