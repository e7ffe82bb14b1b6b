package limiter

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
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

// Scope says whose counter a claim is on.
type Scope uint8

// The scopes.
const (
	// OwnerScope is a counter of the check's owner.
	OwnerScope Scope = iota
	// TenantScope is a counter that all owners of the tenant share.
	TenantScope
)

// Owner is whose check it is. It names counters, and leaves it to each store where to keep them.
type Owner struct {
	Tenant, Name string
	// digests has one for each Scope.
	digests [2]ID
}

// NewOwner returns one of a tenant's owners. No key's owner has an empty name, which stands for them all.
func NewOwner(tenant, name string) Owner {
	return Owner{tenant, name, [...]ID{OwnerScope: digest(ID{}, tenant, name), TenantScope: digest(ID{}, tenant, "")}}
}

// In returns who has the counters of a scope: this owner, or the one that stands for the whole tenant.
func (o Owner) In(scope Scope) Owner {
	if scope == TenantScope {
		o.Name, o.digests[OwnerScope] = "", o.digests[TenantScope]
	}
	return o
}

// Digest differs for each tenant and name.
func (o Owner) Digest() ID { return o.digests[OwnerScope] }

// ID names something of this owner's. Different lists of parts give different names.
func (o Owner) ID(parts ...string) ID { return digest(o.Digest(), parts...) }

func digest(parent ID, parts ...string) ID {
	text := append(make([]byte, 0, 256), parent[:]...)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return ID(sum[:len(ID{})])
}
