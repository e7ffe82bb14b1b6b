package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Key is an API key, without its secret.
type Key struct {
	ID       string `json:"id" validate:"required"`
	TenantID string `json:"-"`
	Name     string `json:"name" validate:"required"`
	Plan     string `json:"plan" validate:"required"`
	// Keys with the same owner share their counters. Default: the key's own id.
	Owner string `json:"owner" validate:"required"`
	// The start of the newest secret. Empty if that was imported.
	Hint string `json:"hint" validate:"required"`
	// Whether the key may call /v1/load.
	ReportsLoad bool       `json:"reports_load" validate:"required"`
	CreatedAt   time.Time  `json:"created_at" validate:"required" format:"date-time"`
	ExpiresAt   *time.Time `json:"expires_at,omitzero" format:"date-time"`
	RevokedAt   *time.Time `json:"revoked_at,omitzero" format:"date-time"`
	// While it is false, the key's checks get a 403 with the reason disabled.
	Enabled bool `json:"enabled" validate:"required"`
	// Added to each check, in place of the caller's own of the same names.
	Attrs map[string]wire.Text `json:"attrs,omitempty" gorm:"serializer:wire" swaggertype:"object,string"`
	// Returned in decisions, over the owner's.
	Meta wire.Raw `json:"meta,omitzero" gorm:"serializer:wire"`
	// A check whose ip is outside these, or missing, is denied. Left out if any address will do.
	AllowedIPs []string `json:"allowed_ips,omitempty" gorm:"column:allowed_ips;serializer:wire"`
	wire.Warned
} // @name Key

// ETag changes with every edit, rotation and revocation.
func (k Key) ETag() string {
	return wire.Tag(k.Name, k.Plan, k.Owner, k.Hint, k.ReportsLoad, microsOf(k.ExpiresAt), k.RevokedAt != nil,
		k.Enabled, k.Attrs, k.Meta, k.AllowedIPs)
}

func microsOf(at *time.Time) int64 {
	if at == nil {
		return 0
	}
	return at.UnixMicro()
}

// TableName implements GORM's Tabler.
func (Key) TableName() string { return "api_keys" }

// KeyFields makes or edits a key. In an edit, a field left out stays and null restores its default.
type KeyFields struct {
	// Required for a new key.
	Name wire.Change[string] `json:"name" swaggertype:"string" example:"production"`
	// Required for a new key, unless its owner has a plan.
	Plan        wire.Change[string]          `json:"plan" swaggertype:"string" example:"free"`
	Owner       wire.Change[wire.Identifier] `json:"owner" swaggertype:"string" extensions:"x-nullable"`
	ExpiresAt   wire.Change[time.Time]       `json:"expires_at" swaggertype:"string" format:"date-time" extensions:"x-nullable"`
	ReportsLoad wire.Change[bool]            `json:"reports_load" swaggertype:"boolean"`
	// Default true.
	Enabled wire.Change[bool] `json:"enabled" swaggertype:"boolean" extensions:"x-nullable"`
	// Up to 32 names, to strings, numbers or booleans. An edit replaces them all.
	Attrs wire.Change[map[string]wire.Text] `json:"attrs" swaggertype:"object,string" extensions:"x-nullable"`
	// Up to 4 KiB of JSON. An edit replaces all of it.
	Meta wire.Change[wire.Raw] `json:"meta" extensions:"x-nullable"`
	// Up to 100 addresses or CIDRs. Default: any address.
	AllowedIPs wire.Change[[]string] `json:"allowed_ips" swaggertype:"array,string" extensions:"x-nullable"`
	// Only for a new key: the SHA-256, in hex, of a secret that its holder has already. It works only with X-Headgate-Tenant.
	SecretSHA256 *string `json:"secret_sha256"`
} // @name KeyFields

// KeyFilter narrows a list of keys. Empty fields keep all.
type KeyFilter struct {
	Plan, Owner string
	// Search is part of a name, an owner, an id or a hint, or a whole secret.
	Search string
	// Revoked lists revoked keys in place of the others.
	Revoked bool
}

func (r tenantRows) liveKeys() *gorm.DB {
	return r.in("api_keys").Where("revoked_at IS NULL AND (expires_at IS NULL OR expires_at > ?)", r.now)
}

func (r tenantRows) key(id string) (key Key, err error) {
	err = database.Found(r.in("api_keys").Where("id = ?", id).Take(&key), "key", id)
	return key, err
}

// CreateKey makes a key, and makes or imports its first secret.
func (s *Store) CreateKey(ctx context.Context, asked wire.Edit, fields KeyFields) (issued IssuedKey, err error) {
	tenantID := asked.TenantID
	if err := s.requireRoomForKey(tenantID); err != nil {
		return issued, err
	}
	if err := s.trimRevokedKeys(ctx, tenantID); err != nil {
		return issued, err
	}
	err = s.editOrTry(ctx, asked, func(e edit) error {
		issued.Key = Key{ID: secret.NewID("key"), TenantID: tenantID, CreatedAt: e.now, Enabled: true}
		if err := e.applyFields(&issued.Key, fields); err != nil {
			return err
		}
		if err := s.requireRoomForKeyTerms(e, &Key{}, &issued.Key); err != nil {
			return err
		}
		if err := e.insertKey(&issued, fields.SecretSHA256); err != nil {
			return err
		}
		return audit.Record(e.tx, issued.Key)
	})
	if asked.DryRun {
		issued.Secret, issued.Hint = "", ""
	}
	return issued, err
}

func (e edit) insertKey(issued *IssuedKey, imported *string) error {
	if imported == nil {
		issued.newSecret()
	}
	if err := e.tx.Create(&issued.Key).Error; err != nil {
		return err
	}
	if imported != nil {
		return e.importSecret(issued.ID, *imported)
	}
	return e.addSecret(issued.ID, hashOf(issued.Secret))
}

// UpdateKey edits a key that has not been revoked.
func (s *Store) UpdateKey(ctx context.Context, asked wire.Edit, fields KeyFields) (before, key Key, err error) {
	if fields.SecretSHA256 != nil {
		return before, key, fault.At("/secret_sha256", "secret_sha256 is only for a new key; to change a key's secret, rotate it")
	}
	err = s.editOrTry(ctx, asked, func(e edit) (err error) {
		if before, err = e.unrevokedKey(asked); err != nil {
			return err
		}
		key = before
		if err := e.applyFields(&key, fields); err != nil {
			return err
		}
		if err := s.requireRoomForKeyTerms(e, &before, &key); err != nil {
			return err
		}
		if err := e.updateKey(key.ID, key.editableColumns()); err != nil {
			return err
		}
		return audit.Record(e.tx, key)
	})
	return before, key, err
}

func (k *Key) editableColumns() map[string]any {
	return map[string]any{
		"name": k.Name, "plan": k.Plan, "owner": k.Owner, "expires_at": k.ExpiresAt, "reports_load": k.ReportsLoad,
		"enabled": k.Enabled, "attrs": columnText(k.Attrs), "meta": string(k.Meta), "allowed_ips": columnText(k.AllowedIPs),
	}
}

func (e edit) unrevokedKey(asked wire.Edit) (Key, error) {
	key, err := e.key(asked.ID)
	if key.RevokedAt != nil {
		return key, fault.New(fault.Conflict, "key %q was revoked, which cannot be undone; make a new one", key.ID)
	}
	return key, cmp.Or(err, asked.Admit("key", key.ETag()))
}

func (e edit) updateKey(id string, columns map[string]any) error {
	if err := e.in("api_keys").Where("id = ?", id).Updates(columns).Error; err != nil {
		return err
	}
	return e.changed(kindKey, id)
}

func (e edit) applyFields(key *Key, fields KeyFields) (err error) {
	key.ReportsLoad = fields.ReportsLoad.Onto(key.ReportsLoad)
	if key.Name, err = wire.Label("name", fields.Name.Onto(key.Name)); err != nil {
		return err
	}
	if key.Owner, err = wire.Label("owner", cmp.Or(string(fields.Owner.Onto(wire.Identifier(key.Owner))), key.ID)); err != nil {
		return err
	}
	if fields.ExpiresAt.Given {
		if key.ExpiresAt, err = expiry(fields.ExpiresAt.To, e.now); err != nil {
			return err
		}
	}
	if err := key.applyTerms(fields); err != nil {
		return err
	}
	key.Plan, err = e.planFor(key.Owner, fields.Plan.Onto(key.Plan))
	return err
}

func expiry(at wire.Optional[time.Time], now time.Time) (*time.Time, error) {
	const lastYear = 9999
	switch {
	case !at.Set:
		return nil, nil
	case !at.Value.After(now) || at.Value.UTC().Year() > lastYear:
		return nil, fault.At("/expires_at", "expires_at must be in the future, and before the year 10000; to end a key now, revoke it")
	}
	return new(database.Time(at.Value)), nil
}

func (e edit) planFor(owner, chosen string) (string, error) {
	if chosen == "" {
		if err := e.in("owners").Where("name = ?", owner).Select("plan").Scan(&chosen).Error; err != nil {
			return "", err
		}
	}
	if chosen == "" {
		return "", fault.At("/plan", "plan is required, unless the key's owner has one")
	}
	return chosen, e.requirePlan(chosen)
}

// RevokeKey ends a key for good. Its row stays, so that past usage still has a name.
func (s *Store) RevokeKey(ctx context.Context, asked wire.Edit) error {
	return s.edit(ctx, asked.TenantID, func(e edit) error {
		key, err := e.key(asked.ID)
		if err = cmp.Or(err, asked.Admit("key", key.ETag())); err != nil || key.RevokedAt != nil {
			return err
		}
		if err := e.updateKey(key.ID, map[string]any{"revoked_at": e.now}); err != nil {
			return err
		}
		return audit.Record(e.tx, nil)
	})
}

// Key returns one key, revoked or not.
func (s *Store) Key(ctx context.Context, tenantID, id string) (key Key, err error) {
	err = s.read(ctx, tenantID, func(r tenantRows) (err error) {
		key, err = r.key(id)
		return err
	})
	return key, err
}

// Keys lists a tenant's keys, the newest first.
func (s *Store) Keys(ctx context.Context, tenantID string, filter KeyFilter, page wire.Page) (wire.List[Key], error) {
	return listOf(ctx, s, tenantID, page, database.NewestFirst(func(k *Key) string { return k.ID }), func(r tenantRows) *gorm.DB {
		query := r.in("api_keys").Where("(revoked_at IS NOT NULL) = ?", filter.Revoked)
		query = database.Matching(query, map[string]string{"plan": filter.Plan, "owner": filter.Owner})
		if text := strings.TrimSpace(filter.Search); secret.APIKey.Fits(text) {
			return query.Where("id IN (?)", r.keyWithHash(hashOf(text)))
		}
		return database.Containing(query, "name || ' ' || owner || ' ' || id || ' ' || hint", filter.Search)
	})
}
