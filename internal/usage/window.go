package usage

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

const maxTopRules = 5

// Window is how many checks the last few seconds or hours had, and which rules rejected them.
type Window struct {
	Checks, Rejected int64
	// TopRules has up to five rules, the most rejecting first.
	TopRules []RuleRejections
}

// RuleRejections is how many checks one rule rejected.
type RuleRejections struct {
	Plan     string `json:"plan" validate:"required"`
	Rule     string `json:"rule" validate:"required"`
	Rejected int64  `json:"rejected" validate:"required" format:"int64"`
} // @name RuleRejections

// WindowSpan says which blocks a window is read from. Key is empty for all of a tenant's keys.
type WindowSpan struct {
	Length time.Duration
	Key    string
}

// WindowQuery asks for one tenant's window. With a Rule, Checks is the checks that the rule applied to.
type WindowQuery struct{ TenantID, Plan, Rule string }

// Windows sums the last length of time before now, over all nodes, for each query. One statement serves them all, so it
// is cheap enough to call every 2 s for thousands of alerts. The window's start moves back to that of its bucket, in
// the finest tier that reaches so far.
func (s *Store) Windows(ctx context.Context, span WindowSpan, queries []WindowQuery, now time.Time) ([]Window, error) {
	byTenant := map[string]sums{}
	for _, q := range queries {
		byTenant[q.TenantID] = sums{}
	}
	if err := s.db.Read(ctx, func(db *gorm.DB) error { return span.sumByPlan(db, byTenant, now) }); err != nil {
		return nil, err
	}
	windows := make([]Window, len(queries))
	for i, q := range queries {
		windows[i] = windowOf(byTenant[q.TenantID], q.Plan, q.Rule)
	}
	return windows, nil
}

// Totals is each tenant's window over all its keys, in the caller's session.
func (s *Store) Totals(db *gorm.DB, tenantIDs []string, length time.Duration) (map[string]Window, error) {
	const tenantsAtOnce = 500
	totals := make(map[string]Window, len(tenantIDs))
	for some := range slices.Chunk(tenantIDs, tenantsAtOnce) {
		byTenant := map[string]sums{}
		for _, id := range some {
			byTenant[id] = sums{}
		}
		if err := (WindowSpan{Length: length}).sumByPlan(db, byTenant, s.now()); err != nil {
			return nil, err
		}
		for id, byPlan := range byTenant {
			totals[id] = windowOf(byPlan, "", "")
		}
	}
	return totals, nil
}

func (span WindowSpan) sumByPlan(db *gorm.DB, byTenant map[string]sums, now time.Time) error {
	filter, from := Filter{Key: span.Key}, now.Add(-span.Length).Unix()
	shards, matches := filter.shards(false), filter.matcher()
	ranges := rangesCovering(floor(from, finestWidth(shards, from, now.Unix())), ceil(now.Unix()+1, fineWidth), tiers)
	ofTenants := database.AnyOf(db, "tenant_id", slices.Collect(maps.Keys(byTenant)))
	statement := db.Raw(union("SELECT tenant_id, data FROM usage_blocks WHERE @tenants AND ", shards, ranges), sql.Named("tenants", ofTenants))
	return eachEntry(statement, func(tenantID string, from source, counted lines) {
		if matches(from) {
			byTenant[tenantID].add(source{plan: from.plan}, counted)
		}
	})
}

func windowOf(byPlan sums, plan, rule string) (w Window) {
	for from, counted := range byPlan {
		if plan != "" && from.plan != plan {
			continue
		}
		for _, l := range *counted {
			if l.rule == rule {
				w.Checks += l.tally[checks]
				w.Rejected += l.rejected()
			}
			if l.isOfRule(rule) && l.rejected() > 0 {
				w.TopRules = append(w.TopRules, RuleRejections{Plan: from.plan, Rule: l.rule, Rejected: l.rejected()})
			}
		}
	}
	slices.SortFunc(w.TopRules, func(a, b RuleRejections) int {
		return cmp.Or(cmp.Compare(b.Rejected, a.Rejected), cmp.Compare(a.Plan, b.Plan), cmp.Compare(a.Rule, b.Rule))
	})
	w.TopRules = w.TopRules[:min(len(w.TopRules), maxTopRules)]
	return w
}

// isOfRule reports whether the line is of the named rule or, if the name is empty, of any rule.
func (l *line) isOfRule(name string) bool { return l.rule != "" && (name == "" || l.rule == name) }

// ActiveTenants lists the tenants that may have had checks since a time.
func (s *Store) ActiveTenants(ctx context.Context, since time.Time) (tenantIDs []string, err error) {
	shards, now := []int{summaryShard}, s.now().Unix()
	// The detail is kept for less long, so a Window on a key can start earlier than one on the summary.
	from := floor(since.Unix(), finestWidth(nil, since.Unix(), now))
	active := union("SELECT tenant_id FROM usage_blocks WHERE ", shards, rangesCovering(from, ceil(max(from, now)+1, day), tiers))
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Raw("SELECT DISTINCT tenant_id FROM (" + active + ") AS active").Scan(&tenantIDs).Error
	})
	return tenantIDs, err
}
