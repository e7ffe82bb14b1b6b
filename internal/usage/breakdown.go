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
	sum := sums{}
	err := s.scan(ctx, selection{tenantID, shards, rangesCovering(f.from, f.to, tiers), q.Filter}, func(_ int64, from source, counted lines) {
		for i := range counted {
			if ranking.By.keeps(&counted[i], q.Rule) {
				sum.add(from, counted[i:i+1])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	groups := ranking.By.group(sum)
	slices.SortFunc(groups, ranking.Order.compare)
	total := len(groups)
	return &Breakdown{Period: f.period(), Items: groups[:min(total, cmp.Or(ranking.Limit, total))], Total: total}, nil
}

func (d Dimension) keeps(l *line, rule string) bool {
	if d == ByRule {
		return l.isOfRule(rule)
	}
	return l.rule == rule
}

type groupName struct{ name, plan string }

func (d Dimension) nameOf(from source, rule string) groupName {
	switch d {
	case ByKey:
		return groupName{name: from.key.id()}
	case ByOwner:
		return groupName{name: from.ownerName()}
	case ByPlan:
		return groupName{name: from.plan}
	default:
		return groupName{name: rule, plan: from.plan}
	}
}

func (d Dimension) group(sum sums) []Group {
	named := map[groupName]*lines{}
	for from, counted := range sum {
		for _, l := range *counted {
			getOrCreate(named, d.nameOf(from, l.rule), func() *lines { return new(lines) }).add(lines{l})
		}
	}
	groups := make([]Group, 0, len(named))
	for name, counted := range named {
		groups = append(groups, Group{Name: name.name, Plan: name.plan, Counts: countsOf(*counted)})
	}
	return groups
}

func (o Order) compare(a, b Group) int {
	return cmp.Or(cmp.Compare(o.figure(&b), o.figure(&a)), cmp.Compare(b.Checks, a.Checks),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Plan, b.Plan))
}

func (o Order) figure(g *Group) int64 {
	switch o {
	case MostRejected:
		return g.Rejected
	case MostSkipped:
		return g.Skipped
	default:
		return g.Checks
	}
}
