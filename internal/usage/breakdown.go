package usage

import (
	"cmp"
	"context"
	"slices"
)

// Dimension is what a breakdown groups by.
type Dimension string

// The dimensions.
const (
	ByKey   Dimension = "key"
	ByOwner Dimension = "owner"
	ByPlan  Dimension = "plan"
	ByRule  Dimension = "rule"
)

// Order names the figure that a breakdown is sorted by, highest first.
type Order string

// The orders.
const (
	MostChecks   Order = "checks"
	MostRejected Order = "rejected"
	MostSkipped  Order = "skipped"
)

// Ranking says how to group usage, and which groups to keep.
type Ranking struct {
	By    Dimension
	Order Order
	// Limit 0 keeps all.
	Limit int
}

// Breakdown is usage by key, owner, plan or rule.
type Breakdown struct {
	Period
	Items []Group `json:"items" validate:"required"`
	// How many groups there are, those past the limit included.
	Total int `json:"total" validate:"required"`
} // @name UsageBreakdown

// Group is the usage of one key, owner, plan or rule.
type Group struct {
	// The key's id, or the name of the owner, plan or rule.
	Name string `json:"name" validate:"required"`
	// The plan of a rule.
	Plan string `json:"plan,omitzero"`
	Counts
} // @name UsageGroup

// Breakdown groups a tenant's usage.
func (s *Store) Breakdown(ctx context.Context, tenantID string, q Query, ranking Ranking) (*Breakdown, error) {
	shards := q.shards(ranking.By == ByKey || ranking.By == ByOwner)
	f := q.stepRange(shards)
	groups := sums{}
	err := s.scan(ctx, selection{tenantID, shards, rangesCovering(f.from, f.to, tiers), q.Filter}, func(_ int64, from source, counted lines) {
		for i := range counted {
			if ranking.By.keeps(&counted[i], q.Rule) {
				groups.add(ranking.By.groupOf(from, counted[i].rule), counted[i:i+1])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return &Breakdown{Period: f.period(), Items: ranking.highest(groups), Total: len(groups)}, nil
}

func (d Dimension) keeps(l *line, rule string) bool {
	if d == ByRule {
		return l.isOfRule(rule)
	}
	return l.rule == rule
}

// groupOf reduces a source to what names its group. The name goes in key, which keeps a key's id packed, so that finding
// an entry's group allocates nothing.
func (d Dimension) groupOf(from source, rule string) source {
	switch {
	case d == ByOwner && from.owner != "":
		return source{key: packKey(from.owner)}
	case d == ByKey || d == ByOwner:
		return source{key: from.key}
	case d == ByPlan:
		return source{key: packedKey(from.plan)}
	default:
		return source{key: packedKey(rule), plan: from.plan}
	}
}

// rankedGroup is all that sorting needs. A Group is several times larger, and is made only for those that are kept.
type rankedGroup struct {
	name, plan     string
	figure, checks int64
	counted        *lines
}

func (r Ranking) highest(groups sums) []Group {
	ranked := make([]rankedGroup, 0, len(groups))
	for id, counted := range groups {
		t := counted.withoutUnit()
		ranked = append(ranked, rankedGroup{id.key.id(), id.plan, r.Order.figure(&t), t[checks], counted})
	}
	slices.SortFunc(ranked, func(a, b rankedGroup) int {
		return cmp.Or(cmp.Compare(b.figure, a.figure), cmp.Compare(b.checks, a.checks), cmp.Compare(a.name, b.name), cmp.Compare(a.plan, b.plan))
	})
	kept := make([]Group, min(len(ranked), cmp.Or(r.Limit, len(ranked))))
	for i := range kept {
		kept[i] = Group{Name: ranked[i].name, Plan: ranked[i].plan, Counts: countsOf(*ranked[i].counted)}
	}
	return kept
}

func (o Order) figure(t *tally) int64 {
	switch o {
	case MostRejected:
		return t.rejected()
	case MostSkipped:
		return t[skipped]
	default:
		return t[checks]
	}
}
