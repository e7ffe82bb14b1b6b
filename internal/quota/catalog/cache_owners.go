package catalog

import (
	"bytes"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

type ownerName struct{ TenantID, Name string }

// cachedOwner is what all the keys of one owner share. The cache has one for as long as one of them is not revoked.
type cachedOwner struct {
	tenant *cachedTenant
	// terms is nil if the owner has none.
	terms atomic.Pointer[plan.Terms]
	// Only a refresh uses these. storedBytes is the size of the terms as JSON.
	keys, storedBytes int32
}

// currentTerms takes nil for an owner whose keys are all revoked.
func (o *cachedOwner) currentTerms() *plan.Terms {
	if o == nil {
		return nil
	}
	return o.terms.Load()
}

func (o *cachedOwner) tenantSuspended() bool { return o != nil && o.tenant.suspension.Load() != nil }

func (o *cachedOwner) currentMeta() wire.Raw {
	if terms := o.currentTerms(); terms != nil {
		return terms.Meta
	}
	return nil
}

func (c *Cache) joinOwner(name ownerName) {
	owner := c.owners[name]
	if owner == nil {
		owner = &cachedOwner{tenant: c.tenant(name.TenantID)}
		c.owners[name] = owner
	}
	owner.keys++
}

func (c *Cache) leaveOwner(name ownerName) {
	owner := c.owners[name]
	if owner.keys--; owner.keys == 0 {
		owner.countTerms(0)
		delete(c.owners, name)
	}
}

// putTerms takes empty text for an owner without terms.
func (c *Cache) putTerms(name ownerName, text string) {
	owner := c.owners[name]
	if owner == nil {
		return
	}
	var terms *plan.Terms
	if text != "" {
		if err := decodeStored(text, &terms); err != nil {
			c.logger.Error("an owner's stored terms cannot be read; those before them stay in force", "tenant", name.TenantID, "error", err)
			return
		}
	}
	metaBefore := owner.currentMeta()
	owner.terms.Store(terms)
	owner.countTerms(len(text))
	if !bytes.Equal(metaBefore, owner.currentMeta()) {
		for key := range c.keysWithMeta[owner] {
			c.mergeOwnersMeta(key)
		}
	}
}
