package catalog

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

// keyTerms is the part of a cached key that a plain one does without.
type keyTerms struct {
	disabled   bool
	expiresAt  *time.Time
	allowedIPs []netip.Prefix
	meta       wire.Raw
	// merged is meta over the owner's. It is nil for a key without meta of its own.
	merged atomic.Pointer[wire.Raw]
	// Only a refresh uses these. ownersBytes is the size of the owner's meta, which merged repeats.
	storedBytes, ownersBytes int
}

// putKeyTerms comes before any check can find the key.
func (c *Cache) putKeyTerms(key *cachedKey, row *Key) {
	size := row.termsBytes()
	if row.Enabled && size == 0 && row.ExpiresAt == nil {
		return
	}
	key.terms = &keyTerms{disabled: !row.Enabled, expiresAt: row.ExpiresAt, allowedIPs: networksOf(row.AllowedIPs), meta: row.Meta, storedBytes: size}
	key.Attrs = row.Attrs
	c.tenant(key.TenantID).termsBytes.Add(int64(size))
	if len(row.Meta) == 0 {
		return
	}
	if c.keysWithMeta[key.owner] == nil {
		c.keysWithMeta[key.owner] = map[*cachedKey]bool{}
	}
	c.keysWithMeta[key.owner][key] = true
	c.mergeOwnersMeta(key)
}

func networksOf(texts []string) (networks []netip.Prefix) {
	for _, text := range texts {
		networks = append(networks, parseNetwork(text))
	}
	return networks
}

func (c *Cache) mergeOwnersMeta(key *cachedKey) {
	ofOwner := key.owner.currentMeta()
	key.terms.merged.Store(new(mergeMeta(key.terms.meta, ofOwner)))
	c.tenant(key.TenantID).termsBytes.Add(int64(len(ofOwner) - key.terms.ownersBytes))
	key.terms.ownersBytes = len(ofOwner)
}

func (c *Cache) dropKeyTerms(key *cachedKey) {
	if key.terms == nil {
		return
	}
	c.tenant(key.TenantID).termsBytes.Add(-int64(key.terms.storedBytes + key.terms.ownersBytes))
	if delete(c.keysWithMeta[key.owner], key); len(c.keysWithMeta[key.owner]) == 0 {
		delete(c.keysWithMeta, key.owner)
	}
}

// heed sets what follows from the owner's terms and the key's, which are nil for a plain key.
func (c *Caller) heed(ofKey *keyTerms) {
	if c.Terms != nil {
		c.Disabled, c.Meta = c.Terms.Suspended, c.Terms.Meta
	}
	if ofKey == nil {
		return
	}
	c.Disabled, c.AllowedIPs = c.Disabled || ofKey.disabled, ofKey.allowedIPs
	if merged := ofKey.merged.Load(); merged != nil {
		c.Meta = *merged
	}
}
