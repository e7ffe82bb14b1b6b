// Package encryption keeps the secrets that Headgate must read back out of the database's files and backups.
//
// The database is under one key at a time, or under none. A node that starts moves it to that node's key, in one
// transaction. A node that is running encrypts with whichever key the database is under, if it has that key.
package encryption

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	shortestKey = 32
	// The text may be a phrase that a person chose, so guesses are made slow.
	stretchRounds = 600_000
	// marker starts every encrypted value. It is not JSON, so an earlier release cannot take one for an empty channel.
	marker = "hge1:"
)

var (
	errUnknownKey = errors.New("it is encrypted with a key that this node does not have")
	errDamaged    = errors.New("it is damaged, or was copied from another row")
)

// Key encrypts with AES-256-GCM. The zero Key leaves values as they are.
type Key struct {
	// id is stored with each value, so that a wrong key can be told from a damaged value.
	id   string
	aead cipher.AEAD
}

// NewKey derives a key from any text, without the white space around it. Empty text gives the zero Key.
func NewKey(text string) (Key, error) {
	if text == "" {
		return Key{}, nil
	}
	text = strings.TrimSpace(text)
	if length := utf8.RuneCountInString(text); length < shortestKey {
		return Key{}, fmt.Errorf("must have at least %d characters, and has %d; `openssl rand -base64 32` makes one", shortestKey, length)
	}
	derived, err := pbkdf2.Key(sha256.New, text, []byte("headgate secret key"), stretchRounds, sha256.Size)
	if err != nil {
		return Key{}, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return Key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	digest := sha256.Sum256(derived)
	return Key{id: hex.EncodeToString(digest[:6]), aead: aead}, err
}

// Encrypts is false for the zero Key.
func (k Key) Encrypts() bool { return k.aead != nil }

// Encrypt binds a value to its place, such as the id of its row. It decrypts nowhere else.
func (k Key) Encrypt(value, place string) string {
	if !k.Encrypts() {
		return value
	}
	return k.prefix() + base64.RawStdEncoding.EncodeToString(k.aead.Seal(nil, nil, []byte(value), []byte(place)))
}

func (k Key) prefix() string { return marker + k.id + ":" }

// Wrote reports whether a stored value has the form that this key gives.
func (k Key) Wrote(stored string) bool {
	if !k.Encrypts() {
		return !strings.HasPrefix(stored, marker)
	}
	return strings.HasPrefix(stored, k.prefix())
}

// Keyring is the keys of one node. The zero Keyring reads only what is not encrypted.
type Keyring struct {
	// Wanted is the key that the node moves the database to. Previous only reads.
	Wanted, Previous Key
}

func (r Keyring) keyOf(stored string) (Key, error) {
	for _, key := range []Key{{}, r.Wanted, r.Previous} {
		if key.Wrote(stored) {
			return key, nil
		}
	}
	return Key{}, errUnknownKey
}

// Decrypt returns a value that is not encrypted as it is.
func (r Keyring) Decrypt(stored, place string) (string, error) {
	key, err := r.keyOf(stored)
	if err != nil {
		return "", err
	}
	if !key.Encrypts() {
		return stored, nil
	}
	encrypted, err := base64.RawStdEncoding.DecodeString(strings.TrimPrefix(stored, key.prefix()))
	if err != nil {
		return "", errDamaged
	}
	value, err := key.aead.Open(nil, nil, encrypted, []byte(place))
	if err != nil {
		return "", errDamaged
	}
	return string(value), nil
}
