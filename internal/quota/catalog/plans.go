package catalog

import (
	"context"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Plan is one version of a plan. The fields beside the spec are read-only: they are accepted, so that
// what was read can be written back, and have no effect.
type Plan struct {
	Name      wire.Identifier `json:"name,omitzero" swaggertype:"string" example:"free"`
	Version   int64           `json:"version,omitzero"`
	UpdatedAt time.Time       `json:"updated_at,omitzero" format:"date-time"`
	Author    string          `json:"author,omitzero"`
	plan.Spec
	wire.Warned
	// Compiled is set in the result of a save.
	Compiled *plan.Plan `json:"-"`
} // @name Plan

// ETag is the version.
func (p Plan) ETag() string { return versionTag(p.Version) }

func versionTag(version int64) string {
	if version == 0 {
		return ""
	}
	return strconv.FormatInt(version, 10)
}

// PlanSummary is a plan without its rules, which can run to megabytes.
type PlanSummary struct {
	Name      string    `json:"name" validate:"required"`
	Version   int64     `json:"version" validate:"required"`
	UpdatedAt time.Time `json:"updated_at" validate:"required" format:"date-time"`
	Author    string    `json:"author" validate:"required"`
	RuleCount int64     `json:"rule_count" validate:"required"`
	// How many live keys are on the plan.
	KeyCount int64 `json:"key_count" validate:"required"`
} // @name PlanSummary

// PlanWrite says who saves a plan, and on what condition.
type PlanWrite struct {
	wire.Edit
	Author string
}

type planRow struct {
	TenantID, Name string
	Version        int64
	Falls          string
}

func (planRow) TableName() string { return "plans" }

// PutPlan saves a new version, unless the spec is the same as the present one's.
func (s *Store) PutPlan(ctx context.Context, write PlanWrite, body *Plan) (saved Plan, created bool, err error) {
	switch {
	case !plan.ValidName(write.ID):
		return saved, false, fault.New(fault.Invalid, "a plan's name must be 1 to 64 lower-case letters, digits, - or _, not %q", wire.Excerpt(write.ID))
	case body.Name != "" && string(body.Name) != write.ID:
		return saved, false, fault.At("/name", "name is %q, but the path names the plan %q", wire.Excerpt(string(body.Name)), write.ID)
	}
	return s.save(ctx, write, body.Spec, 0)
}

func (s *Store) save(ctx context.Context, write PlanWrite, spec plan.Spec, restoredFrom int64) (saved Plan, created bool, err error) {
	compiled, err := plan.CompileNew(spec)
	if err != nil {
		return saved, false, err
	}
	if compiled.HandsOff() && !s.CanHandOff {
		return saved, false, fault.At("/handoff", "handoff needs Kafka, and this server has none; its operator must set HEADGATE_KAFKA_BROKERS")
	}
	text, err := wire.Encode(spec)
	if err != nil {
		return saved, false, err
	}
	next := versionRow{
		TenantID: write.TenantID, Name: write.ID, Spec: string(text),
		PlanVersion: PlanVersion{Author: write.Author, RuleCount: int64(len(spec.Rules)), RestoredFrom: restoredFrom},
	}
	defer s.cache.offer(next.Spec, compiled)()
	err = s.editOrTry(ctx, write.Edit, func(e edit) error {
		present, err := e.presentVersion(write)
		created = present.Version == 0
		if err != nil || present.Spec == next.Spec {
			next = present
			return err
		}
		if err := s.requireRoomForPlan(e, &present, &next); err != nil {
			return err
		}
		if err := e.addVersion(&next); err != nil {
			return err
		}
		return audit.Record(e.tx, next.PlanVersion)
	})
	if err == nil && !write.DryRun {
		s.cache.awaitPlan(ctx, planName{write.TenantID, write.ID})
		_ = s.trimHistory(ctx, write.TenantID) // the save stands, and the next one trims what is left
	}
	saved = next.withSpec(spec)
	saved.Compiled = compiled
	return saved, created, err
}

// presentVersion is zero if there is no such plan. It fails if the write does not accept it.
func (e edit) presentVersion(write PlanWrite) (present versionRow, err error) {
	if err := e.current(write.ID).Find(&present).Error; err != nil {
		return present, err
	}
	if present.Version == 0 || write.Holds(versionTag(present.Version)) {
		return present, write.Admit("plan", versionTag(present.Version))
	}
	return present, fault.New(fault.Stale, "plan %q is now at version %d, saved by %s; read it again", write.ID, present.Version, present.Author)
}

func (e edit) addVersion(next *versionRow) error {
	if err := e.versionsOf(next.Name).Select("COALESCE(MAX(version), 0) + 1").Scan(&next.Version).Error; err != nil {
		return err
	}
	next.CreatedAt = e.now
	if err := e.tx.Create(next).Error; err != nil {
		return err
	}
	err := e.tx.Clauses(database.Upsert("tenant_id, name", "", "version")).
		Create(&planRow{TenantID: e.tenantID, Name: next.Name, Version: next.Version, Falls: "{}"}).Error
	if err != nil {
		return err
	}
	return e.changed(kindPlan, next.Name)
}

// Plan returns the present version of a plan.
func (s *Store) Plan(ctx context.Context, tenantID, name string) (Plan, error) {
	var row versionRow
	err := s.read(ctx, tenantID, func(r tenantRows) error { return database.Found(r.current(name).Take(&row), "plan", name) })
	if err != nil {
		return Plan{}, err
	}
	return row.decode()
}

// InForce returns a plan as this node enforces it, or nil if there is none.
func (s *Store) InForce(ctx context.Context, tenantID, name string) (compiled *plan.Plan, err error) {
	err = s.cache.inTurn(ctx, func() error {
		err := s.cache.catchUp(ctx)
		if slot := s.cache.plans[planName{tenantID, name}]; slot != nil {
			compiled = slot.Load().plan
		}
		return err
	})
	return compiled, err
}

// Plans lists a tenant's plans by name.
func (s *Store) Plans(ctx context.Context, tenantID string, page wire.Page) (wire.List[PlanSummary], error) {
	byName := database.Order[PlanSummary]{Column: "plans.name", Of: func(p *PlanSummary) string { return p.Name }}
	return listOf(ctx, s, tenantID, page, byName, func(r tenantRows) *gorm.DB {
		return r.in("plans").Joins("JOIN plan_versions v USING (tenant_id, name, version)").
			Select("plans.name, plans.version, v.created_at AS updated_at, v.author, v.rule_count, (?) AS key_count",
				r.liveKeys().Where("plan = plans.name").Select("COUNT(*)"))
	})
}

// DeletePlan removes a plan that no live key uses. Its history stays.
func (s *Store) DeletePlan(ctx context.Context, write PlanWrite) error {
	return s.edit(ctx, write.TenantID, func(e edit) error {
		if _, err := e.presentVersion(write); err != nil {
			return err
		}
		if err := e.requireUnused(write.ID); err != nil {
			return err
		}
		if err := database.Found(e.in("plans").Where("name = ?", write.ID).Delete(nil), "plan", write.ID); err != nil {
			return err
		}
		if err := e.in("owners").Where("plan = ?", write.ID).Update("plan", "").Error; err != nil {
			return err
		}
		if err := e.changed(kindPlan, write.ID); err != nil {
			return err
		}
		return audit.Record(e.tx, nil)
	})
}

func (e edit) requireUnused(name string) error {
	var keys int64
	if err := e.liveKeys().Where("plan = ?", name).Count(&keys).Error; err != nil || keys == 0 {
		return err
	}
	return fault.New(fault.Conflict, "plan %q is in use by live keys (%d); move or revoke them first", name, keys)
}

// requirePlan validates a field that names a plan.
func (e edit) requirePlan(name string) error {
	var found int64
	if plan.ValidName(name) {
		if err := e.in("plans").Where("name = ?", name).Count(&found).Error; err != nil || found > 0 {
			return err
		}
	}
	return fault.At("/plan", "plan %q does not exist; create it with PUT /v1/plans/{name}", wire.Excerpt(name))
}
