package tenant

import (
	"cmp"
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
	// With two iterations, this is OWASP's least for argon2id.
	defaultHashMemoryKiB = 19 << 10
)

func validatePassword(field, password string) error {
	if utf8.RuneCountInString(password) < minPasswordLength || len(password) > maxPasswordSize {
		return fault.At("/"+field, "%s must have at least %d characters and at most 1,024 bytes", field, minPasswordLength)
	}
	return nil
}

// hasher hashes in turns, so that logins cannot starve checks.
// Passwords are normalised, since keyboards differ in how they write an accent.
type hasher struct {
	turns  *heavywork.Queue
	params *argon2id.Params
	// decoyHash is compared for an unknown e-mail address, which then takes as long as a known one.
	decoyHash func() string
}

func newHasher(memoryKiB uint32) *hasher {
	// One thread, so that a hash takes one core.
	params := &argon2id.Params{Memory: cmp.Or(memoryKiB, defaultHashMemoryKiB), Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}
	return &hasher{heavywork.NewQueue("passwords are being checked"), params, sync.OnceValue(func() string {
		hash, _ := argon2id.CreateHash(rand.Text(), params) // fails only if the random source does
		return hash
	})}
}

func (h *hasher) hash(ctx context.Context, password string) (hash string, err error) {
	err = h.turns.Run(ctx, func() (err error) {
		hash, err = argon2id.CreateHash(norm.NFC.String(password), h.params)
		return err
	})
	return hash, err
}

// matches takes an empty hash for an account that does not exist.
func (h *hasher) matches(ctx context.Context, password, hash string) (match bool, err error) {
	err = h.turns.Run(ctx, func() (err error) {
		if hash == "" {
			hash = h.decoyHash()
		}
		match, err = argon2id.ComparePasswordAndHash(norm.NFC.String(password), hash)
		return err
	})
	return match, err
}
