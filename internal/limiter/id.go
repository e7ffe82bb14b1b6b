package limiter

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"
)

var errBadID = errors.New("not the text of an ID")

// ID names a counter or a record. It is a digest, so no caller's text reaches a Redis key.
type ID [16]byte

// MarshalText writes the ID as it stands in a Redis key.
func (id ID) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, id[:]), nil
}

// UnmarshalText is the inverse of MarshalText.
func (id *ID) UnmarshalText(text []byte) error {
	decoded, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(decoded) != len(id) {
		return errBadID
	}
	*id = ID(decoded)
	return nil
}

// Scope is the unit of atomicity: everything that one check touches is in one scope, which lives on
// one shard.
type Scope struct {
	// queue is whose turn a check uses up when it waits for Redis.
	queue  string
	digest ID
}

func (s Scope) tenantHash() int64 { return int64(int32(xxhash.Sum64String(s.queue))) }

// NewScope returns the scope of one owner. Scopes with the same tenant share a turn in the batcher.
func NewScope(tenant, owner string) Scope {
	return Scope{queue: tenant, digest: digest(ID{}, tenant, owner)}
}

// ID names something in this scope. Different lists of parts give different names.
func (s Scope) ID(parts ...string) ID { return digest(s.digest, parts...) }

func digest(parent ID, parts ...string) ID {
	text := append(make([]byte, 0, 256), parent[:]...)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return ID(sum[:len(ID{})])
}

// hashTag only picks a Cluster's slot, since an ID is a digest of the whole scope. Three characters reach
// every slot, and keep a key to 30 bytes: with one more, Redis takes 48 bytes for it instead of 32.
func (s Scope) hashTag() [3]byte {
	var text [4]byte
	base64.RawURLEncoding.Encode(text[:], s.digest[:3])
	return [3]byte(text[:])
}

// redisKey is the format version, the hash tag and the ID.
func (s Scope) redisKey(id ID) string {
	tag := s.hashTag()
	key := append(make([]byte, 0, 32), "hg1{"...)
	key = append(append(key, tag[:]...), '}')
	return string(base64.RawURLEncoding.AppendEncode(key, id[:]))
}
