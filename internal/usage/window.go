package usage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"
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

// Window sums the last length of time before now, over all nodes. It is cheap enough to call every 2 s
// for each alert. With Filter.Rule, Checks is the checks that the rule applied to. The window's start
// moves back to that of its bucket, in the finest tier that reaches so far.
func (s *Store) Window(ctx context.Context, tenantID string, filter Filter, length time.Duration, now time.Time) (Window, error) {
	shards, from := filter.shards(false), now.Add(-length).Unix()
	from = floor(from, finestWidth(shards, from, now.Unix()))
	byPlan := sums{}
	wanted := selection{tenantID, shards, rangesCovering(from, ceil(now.Unix()+1, fineWidth), tiers), filter}
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return wanted.read(db, func(_ int64, from source, counted lines) { byPlan.add(source{plan: from.plan}, counted) })
	})
	if err != nil {
		return Window{}, err
	}
	return windowOf(byPlan, filter.Rule), nil
}

func windowOf(byPlan sums, rule string) (w Window) {
	for from, counted := range byPlan {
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
