package catalog

import "sync/atomic"

// cachedTenant is what all the owners of one tenant share, and how much of that tenant's the cache holds.
type cachedTenant struct {
	// suspension is the reason, which may be empty. It is nil unless the tenant is suspended.
	suspension                    atomic.Pointer[string]
	keys, revokedKeys, termsBytes atomic.Int64
	// ownersUncounted is how many owners this node may add before it counts them again.
	ownersUncounted atomic.Int64
}

func (c *Cache) tenant(id string) *cachedTenant {
	found, ok := c.tenants.Load(id)
	if !ok {
		found, _ = c.tenants.LoadOrStore(id, new(cachedTenant))
	}
	return found.(*cachedTenant)
}

// Suspension reports whether the operator has suspended a tenant, and what reason they gave.
func (c *Cache) Suspension(tenantID string) (reason string, suspended bool) {
	if given := c.tenant(tenantID).suspension.Load(); given != nil {
		return *given, true
	}
	return "", false
}

func (c *Cache) putTenantTerms(tenantID string, terms TenantTerms) {
	tenant := c.tenant(tenantID)
	if terms.Suspended {
		tenant.suspension.Store(&terms.SuspensionReason)
	} else {
		tenant.suspension.Store(nil)
	}
	tenant.ownersUncounted.Store(0) // the ceiling may have fallen
	c.ceilings.Tenant(tenantID).SetOwn(terms.Ceilings)
}

func (c *Cache) countKey(key *cachedKey, change int64) {
	if tenant := c.tenant(key.TenantID); key.revoked() {
		tenant.revokedKeys.Add(change)
	} else {
		tenant.keys.Add(change)
	}
}

func (o *cachedOwner) countTerms(bytes int) {
	o.tenant.termsBytes.Add(int64(bytes) - int64(o.storedBytes))
	o.storedBytes = int32(bytes)
}
