package catalog

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// PlanVersion is one entry of a plan's history.
type PlanVersion struct {
	Version int64 `json:"version" validate:"required"`
	// A member's e-mail address, or "token:" and a management token's name.
	Author    string    `json:"author" validate:"required"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
	RuleCount int64     `json:"rule_count" validate:"required"`
	// The version that a rollback brought back.
	RestoredFrom int64 `json:"restored_from,omitzero"`
} // @name PlanVersion

type versionRow struct {
	TenantID, Name string
	PlanVersion
	Spec string
}

func (versionRow) TableName() string { return "plan_versions" }

func (v *versionRow) withSpec(spec plan.Spec) Plan {
	return Plan{Name: wire.Identifier(v.Name), Version: v.Version, UpdatedAt: v.CreatedAt, Author: v.Author, Spec: spec}
}

func (v *versionRow) decode() (Plan, error) {
	var spec plan.Spec
	err := decodeStored(v.Spec, &spec)
	return v.withSpec(spec), err
}

// decodeStored returns a plain error, not a fault, so that bad stored JSON is a 500 and not the caller's 400.
func decodeStored(text string, into any) error {
	if err := wire.Decode([]byte(text), into); err != nil {
		return fmt.Errorf("reading stored JSON: %s", err.Error())
	}
	return nil
}

func (r tenantRows) versionsOf(name string) *gorm.DB {
	return r.in("plan_versions").Where("name = ?", name)
}

func (r tenantRows) current(name string) *gorm.DB {
	return r.versionsOf(name).Where("version = (?)", r.in("plans").Where("plans.name = ?", name).Select("plans.version"))
}

// History lists a plan's versions, the newest first. A deleted plan still has them.
func (s *Store) History(ctx context.Context, tenantID, name string, page wire.Page) (wire.List[PlanVersion], error) {
	newestFirst := database.Order[PlanVersion]{
		Column: "version", Descending: true, Numeric: true, Of: func(v *PlanVersion) string { return strconv.FormatInt(v.Version, 10) },
	}
	list, err := listOf(ctx, s, tenantID, page, newestFirst, func(r tenantRows) *gorm.DB {
		return r.versionsOf(name).Where("spec <> ''").Select("version, author, created_at, rule_count, restored_from")
	})
	if err == nil && len(list.Items) == 0 && page.Cursor == "" {
		return list, fault.New(fault.NotFound, "there is no plan %q", wire.Excerpt(name))
	}
	return list, err
}

// PlanAt returns a plan as it was at a version.
func (s *Store) PlanAt(ctx context.Context, tenantID, name string, version int64) (Plan, error) {
	var row versionRow
	err := s.read(ctx, tenantID, func(r tenantRows) error {
		return database.Found(r.versionsOf(name).Where("version = ? AND spec <> ''", version).Take(&row), fmt.Sprintf("version %d of plan", version), name)
	})
	if err != nil {
		return Plan{}, err
	}
	return row.decode()
}

// Rollback saves an earlier version's spec as a new version.
func (s *Store) Rollback(ctx context.Context, write PlanWrite, version int64) (Plan, error) {
	earlier, err := s.PlanAt(ctx, write.TenantID, write.ID, version)
	if err != nil {
		return Plan{}, err
	}
	saved, _, err := s.save(ctx, write, earlier.Spec, version)
	return saved, err
}
