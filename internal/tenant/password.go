package tenant

import (
	"context"
	"crypto/rand"
	"sync"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"golang.org/x/text/unicode/norm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/heavywork"
)

const (
	minPasswordLength = 8
	maxPasswordSize   = 1024
)

// OWASP's least for argon2id, on one thread so that a hash takes one core.
var hashParams = &argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// decoyHash is compared for an unknown e-mail address, which then takes as long as a known one.
var decoyHash = sync.OnceValue(func() string {
	hash, _ := argon2id.CreateHash(rand.Text(), hashParams) // fails only if the random source does
	return hash
})

func validatePassword(field, password string) error {
	if utf8.RuneCountInString(password) < minPasswordLength || len(password) > maxPasswordSize {
		return fault.At("/"+field, "%s must have at least %d characters and at most 1,024 bytes", field, minPasswordLength)
	}
	return nil
}

// hasher hashes in turns, so that logins cannot starve checks.
// Passwords are normalised, since keyboards differ in how they write an accent.
type hasher struct{ turns *heavywork.Queue }

func newHasher() *hasher { return &hasher{heavywork.NewQueue("passwords are being checked")} }

func (h *hasher) hash(ctx context.Context, password string) (hash string, err error) {
	err = h.turns.Run(ctx, func() (err error) {
		hash, err = argon2id.CreateHash(norm.NFC.String(password), hashParams)
		return err
	})
	return hash, err
}

// matches takes an empty hash for an account that does not exist.
func (h *hasher) matches(ctx context.Context, password, hash string) (match bool, err error) {
	err = h.turns.Run(ctx, func() (err error) {
		if hash == "" {
			hash = decoyHash()
		}
		match, err = argon2id.ComparePasswordAndHash(norm.NFC.String(password), hash)
		return err
	})
	return match, err
}
