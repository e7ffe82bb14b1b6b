package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"

	"github.com/headgate-quota/headgate/internal/fault"
)

// An imported secret is one that a tenant's customers held before, and of which Headgate is given only the SHA-256.

// maxImportedSize bounds what a caller without a key can have hashed.
const maxImportedSize = 1024

// importedHash is what is stored of an imported secret. It depends on the tenant, so no tenant's import can collide with
// another's key. What is hashed never has the form of a native secret, so neither kind can stand in for the other.
func importedHash(tenantID string, ofSecret secretHash) secretHash {
	return sha256.Sum256([]byte("imported:" + tenantID + ":" + string(ofSecret[:])))
}

// MayBeImported reports whether text, sent for this tenant, is worth looking up as an imported secret.
func MayBeImported(tenantID, text string) bool {
	return tenantID != "" && text != "" && max(len(tenantID), len(text)) <= maxImportedSize
}

func hashOf(text string) secretHash { return sha256.Sum256([]byte(text)) }

func (h secretHash) hex() string { return hex.EncodeToString(h[:]) }

// importSecret never repeats the digits in an error, since they may be the secret itself, sent by mistake.
func (e edit) importSecret(keyID, digits string) error {
	decoded, err := hex.DecodeString(digits)
	if err != nil || len(decoded) != sha256.Size {
		return fault.At("/secret_sha256", "secret_sha256 must be 64 hex digits: the SHA-256 of the secret")
	}
	var holders []string
	if err := e.keyWithHash(secretHash(decoded)).Scan(&holders).Error; err != nil {
		return err
	}
	if len(holders) > 0 {
		return fault.New(fault.Conflict, "key %q has this secret already", cmp.Or(holders...))
	}
	return e.addSecret(keyID, importedHash(e.tenantID, secretHash(decoded)))
}
