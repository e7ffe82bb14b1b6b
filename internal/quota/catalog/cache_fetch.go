package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// The queries in this file span tenants, as do those that prune and measure the table of changes.

const (
	neverLoaded = -1
	// A frozen database must not hold up refreshing for long, but loading everything takes a while.
	changesTimeout = 5 * time.Second
	reloadTimeout  = 2 * time.Minute
)

var errReload = errors.New("the changes since the last refresh are not all there")

// update takes the cache from its revision to a later one.
type update struct {
	revision int64
	tenants  map[string]TenantTerms
	plans    []loadedPlan
	keys     []Key
	secrets  map[string][]secretRow
	// terms is JSON, and empty for an owner that has none.
	terms     map[ownerName]string
	gonePlans []planName
	goneKeys  []string
}

type loadedPlan struct {
	TenantID, Name, Falls string
	Version               int64
	// Spec is empty if the cache has this version compiled.
	Spec string
}

// fetcher reads what changed after a revision or, after neverLoaded, everything.
type fetcher struct {
	*Cache
	tx    *gorm.DB
	since int64
}

func (c *Cache) fetch(ctx context.Context) (*update, error) {
	u, err := c.fetchSince(ctx, c.revision.Load())
	if errors.Is(err, errReload) {
		return c.fetchSince(ctx, neverLoaded)
	}
	return u, err
}

func (c *Cache) fetchSince(ctx context.Context, since int64) (*update, error) {
	u, timeout := &update{}, changesTimeout
	if since == neverLoaded {
		timeout = reloadTimeout
	}
	return u, c.db.Snapshot(ctx, timeout, func(tx *gorm.DB) error { return fetcher{c, tx, since}.fill(u) })
}

func (f fetcher) fill(u *update) error {
	if err := f.tx.Raw("SELECT revision FROM catalog_revision").Scan(&u.revision).Error; err != nil || u.revision == f.since {
		return err
	}
	if f.since != neverLoaded {
		if complete, err := changesAreAllThere(f.tx, f.since, u.revision); err != nil || !complete {
			return cmp.Or(err, errReload)
		}
	}
	if err := f.fillTenants(u); err != nil {
		return err
	}
	if err := f.fillPlans(u); err != nil {
		return err
	}
	if err := f.fillKeys(u); err != nil {
		return err
	}
	if err := f.fillTerms(u); err != nil {
		return err
	}
	return f.fillGone(u)
}

func (f fetcher) changes(kind, columns string) *gorm.DB {
	return f.tx.Table("catalog_changes").Where("kind = ? AND revision > ?", kind, f.since).Select(columns)
}

func (f fetcher) onlyChanged(query *gorm.DB, columns string, changes *gorm.DB) *gorm.DB {
	if f.since == neverLoaded {
		return query
	}
	return query.Where(columns+" IN (?)", changes)
}

func (f fetcher) fillTenants(u *update) error {
	var rows []struct {
		ID string
		TenantTerms
	}
	err := f.onlyChanged(f.tx.Table("tenants"), "id", f.changes(kindTenant, "tenant_id")).Find(&rows).Error
	u.tenants = make(map[string]TenantTerms, len(rows))
	for _, row := range rows {
		u.tenants[row.ID] = row.TenantTerms
	}
	return err
}

func (f fetcher) fillPlans(u *update) error {
	const columns = "tenant_id, name, falls, version"
	if f.since == neverLoaded {
		return f.tx.Table("plans").Joins("JOIN plan_versions v USING (tenant_id, name, version)").Select(columns + ", v.spec").Find(&u.plans).Error
	}
	err := f.tx.Table("plans").Select(columns).Where("(tenant_id, name) IN (?)", f.changes(kindPlan, "tenant_id, name")).Find(&u.plans).Error
	if err != nil {
		return err
	}
	return f.fillSpecs(u.plans)
}

// fillSpecs reads only the versions that the cache lacks. A load report changes a plan's row each second, but not its version.
func (f fetcher) fillSpecs(plans []loadedPlan) error {
	type version struct {
		TenantID, Name string
		Version        int64
	}
	type versionSpec struct{ TenantID, Name, Spec string }
	var lacking []version
	byName := map[planName]*loadedPlan{}
	for i := range plans {
		p := &plans[i]
		if slot := f.plans[planName{p.TenantID, p.Name}]; slot == nil || slot.Load().version != p.Version {
			lacking, byName[planName{p.TenantID, p.Name}] = append(lacking, version{p.TenantID, p.Name, p.Version}), p
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	found, err := database.Lookup[versionSpec](f.tx, "plan_versions", lacking)
	for _, row := range found {
		byName[planName{row.TenantID, row.Name}].Spec = row.Spec
	}
	return err
}

func (f fetcher) fillKeys(u *update) error {
	if err := f.onlyChanged(f.tx, "id", f.changes(kindKey, "name")).Find(&u.keys).Error; err != nil || len(u.keys) == 0 {
		return err
	}
	var secrets []secretRow
	err := f.onlyChanged(f.tx, "key_id", f.changes(kindKey, "name")).Find(&secrets).Error
	u.secrets = make(map[string][]secretRow, len(u.keys))
	for _, s := range secrets {
		u.secrets[s.KeyID] = append(u.secrets[s.KeyID], s)
	}
	return err
}

// fillTerms reads the terms of the large owners that have changed, and of the owners of the keys that were loaded.
func (f fetcher) fillTerms(u *update) error {
	u.terms = map[ownerName]string{}
	owners := f.tx.Table("owners")
	if f.since != neverLoaded {
		var large []ownerName
		if err := f.changes(kindLargeOwner, "tenant_id, name").Scan(&large).Error; err != nil {
			return err
		}
		for _, name := range large {
			u.terms[name] = ""
		}
		ofKeys := f.onlyChanged(f.tx.Table("api_keys"), "id", f.changes(kindKey, "name")).Select("tenant_id, owner")
		owners = owners.Where("(tenant_id, name) IN (? UNION ?)", ofKeys, f.changes(kindLargeOwner, "tenant_id, name"))
	}
	for i := range u.keys {
		u.terms[ownerName{u.keys[i].TenantID, u.keys[i].Owner}] = ""
	}
	var name ownerName
	var terms string
	return database.EachRow(owners.Select("tenant_id, name, terms"), []any{&name.TenantID, &name.Name, &terms}, func() error {
		if _, wanted := u.terms[name]; wanted {
			u.terms[name] = terms
		}
		return nil
	})
}

// fillGone lists what was looked for and not found.
func (f fetcher) fillGone(u *update) error {
	plans, keys, err := f.sought()
	for i := range u.plans {
		delete(plans, planName{u.plans[i].TenantID, u.plans[i].Name})
	}
	for i := range u.keys {
		delete(keys, u.keys[i].ID)
	}
	u.gonePlans, u.goneKeys = slices.Collect(maps.Keys(plans)), slices.Collect(maps.Keys(keys))
	return err
}

func (f fetcher) sought() (plans map[planName]bool, keys map[string]bool, err error) {
	plans, keys = map[planName]bool{}, map[string]bool{}
	if f.since == neverLoaded {
		for name := range f.plans {
			plans[name] = true
		}
		for id := range f.keys {
			keys[id] = true
		}
		return plans, keys, nil
	}
	var changes []struct{ TenantID, Kind, Name string }
	err = f.tx.Table("catalog_changes").Where("revision > ?", f.since).Select("tenant_id, kind, name").Find(&changes).Error
	for _, change := range changes {
		switch change.Kind {
		case kindKey:
			keys[change.Name] = true
		case kindPlan:
			plans[planName{change.TenantID, change.Name}] = true
		}
	}
	return plans, keys, err
}
