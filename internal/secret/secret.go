// Package secret makes credentials and ids.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
)

// Kind is the prefix by which people, and scanners of leaked secrets, know a credential.
type Kind string

// The kinds of credential.
const (
	APIKey          Kind = "hgk_"
	ManagementToken Kind = "hgm_"
	Invitation      Kind = "hgi_"
	PasswordReset   Kind = "hgr_"
	Confirmation    Kind = "hgc_"
)

const randomBytes = 24

// New returns a credential of 192 random bits.
func (k Kind) New() string {
	random := make([]byte, randomBytes)
	_, _ = rand.Read(random) // never fails
	return string(k) + hex.EncodeToString(random)
}

// Fits reports whether text has the form of this kind.
func (k Kind) Fits(text string) bool {
	return len(text) == len(k)+2*randomBytes && strings.HasPrefix(text, string(k))
}

// Hash is what is stored of a credential. With so many random bits it needs no salt or stretching.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Hint is enough of a credential to recognise it by.
func Hint(text string) string { return text[:len(APIKey)+6] }

// NewID returns an id that sorts by time, such as key_019b56….
func NewID(prefix string) string {
	id := uuid.Must(uuid.NewV7())
	return prefix + "_" + hex.EncodeToString(id[:])
}

// IsID reports whether text has the form of an id with this prefix.
func IsID(prefix, text string) bool {
	digits, ok := strings.CutPrefix(text, prefix+"_")
	_, err := hex.DecodeString(digits)
	return ok && err == nil && len(digits) == 2*len(uuid.UUID{})
}
