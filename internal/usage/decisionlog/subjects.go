package decisionlog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/wire"
)

// SubjectRejections is how often one subject was rejected by one rule, through one key.
type SubjectRejections struct {
	Plan string `json:"plan" validate:"required"`
	// Empty for the deny list.
	Rule string `json:"rule" validate:"required"`
	// The plan's deny list rejected the subject.
	Denied bool `json:"denied,omitzero"`
	// The API key's id.
	Key   string `json:"key" validate:"required"`
	Owner string `json:"owner" validate:"required"`
	// What the rule counts by, such as "user=42 ip=203.0.113.7". Empty for a rule with one counter.
	Subject string `json:"subject" validate:"required"`
	// Set if the subject has a user.
	User string `json:"user,omitzero"`
	// Set if the subject has an address. For an IPv6 network, one address in it.
	IP string `json:"ip,omitzero"`
	// The subject was rejected at least this often.
	Rejected int64 `json:"rejected" validate:"required" format:"int64"`
	// And at most this often. The two differ by under 2% of all the rule's rejections.
	RejectedAtMost int64 `json:"rejected_at_most" validate:"required" format:"int64"`
} // @name SubjectRejections

// Subjects are the most rejected subjects, the most rejected first.
type Subjects struct {
	// The time that the counts cover: the range asked for, widened to the whole minutes or hours that were read.
	From  time.Time           `json:"from" validate:"required" format:"date-time"`
	To    time.Time           `json:"to" validate:"required" format:"date-time"`
	Items []SubjectRejections `json:"items" validate:"required"`
	// Every subject was counted exactly.
	Exact bool `json:"exact" validate:"required"`
	// How long subjects are kept at most. 0s when that is switched off.
	Retention wire.Duration `json:"retention" validate:"required" swaggertype:"string" example:"1d"`
} // @name RejectedSubjects

// TopSubjects lists the most rejected subjects between two times, over all nodes and rules. It is for alerts, which
// must not wait behind the tenant's reports.
func (s *Store) TopSubjects(ctx context.Context, tenantID string, filter usage.Filter, from, to time.Time, limit int) ([]SubjectRejections, error) {
	s.flushTenant(ctx, tenantID)
	sums := tallySums{}
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return sums.read(s.talliesBetween(db, tenantID, filter, from, to).Order("id"))
	})
	items := s.mostRejected(sums, filter, limit).Items
	return items[:min(len(items), limit)], err
}

// SubjectsByRule lists up to limit subjects for each rule.
func (s *Store) SubjectsByRule(ctx context.Context, tenantID string, filter usage.Filter, from, to time.Time, limit int) (Subjects, error) {
	s.flushTenant(ctx, tenantID)
	sums := tallySums{}
	var first, last tallyRow
	err := s.db.Report(ctx, tenantID, func(db *gorm.DB) error {
		rows := func() *gorm.DB { return s.talliesBetween(db, tenantID, filter, from, to) }
		return cmp.Or(sums.read(rows().Order("id")),
			rows().Select("id").Order("id").Limit(1).Find(&first).Error, rows().Select("id, seconds").Order("id DESC").Limit(1).Find(&last).Error)
	})
	subjects := s.mostRejected(sums, filter, limit)
	if subjects.From, subjects.To = from, to; first.ID != "" && last.ID != "" {
		end := timeOf(last.ID).Add(time.Duration(last.Seconds) * time.Second)
		subjects.From = slices.MinFunc([]time.Time{from, timeOf(first.ID)}, time.Time.Compare)
		subjects.To = slices.MaxFunc([]time.Time{to, end}, time.Time.Compare)
	}
	return subjects, err
}

// talliesBetween selects every minute, or every rolled-up hour, that the span touches. One that begins at its end is
// left out, unless it is the one under way.
func (s *Store) talliesBetween(db *gorm.DB, tenantID string, filter usage.Filter, from, to time.Time) *gorm.DB {
	if to.Before(s.now()) {
		to = to.Add(-time.Microsecond)
	}
	query := s.between(database.OfTenant(db, talliesTable, tenantID), from.Truncate(time.Hour), to).
		Where("(seconds = ? OR id >= ?)", seconds(time.Hour), firstID(from.Truncate(time.Minute)))
	return database.Matching(query, map[string]string{"plan": filter.Plan, "rule": filter.Rule})
}

func (s *Store) mostRejected(sums tallySums, filter usage.Filter, limit int) Subjects {
	subjects := Subjects{Items: []SubjectRejections{}, Exact: true, Retention: wire.Duration(s.retention)}
	for key, sum := range sums {
		items := sum.list(key, filter)
		slices.SortFunc(items, mostRejectedFirst)
		subjects.Items = append(subjects.Items, items[:min(len(items), limit)]...)
		subjects.Exact = subjects.Exact && sum.Floor == 0
	}
	slices.SortFunc(subjects.Items, mostRejectedFirst)
	return subjects
}

func (t *tally) list(key tallyKey, filter usage.Filter) (items []SubjectRejections) {
	for _, e := range t.Entries {
		if cmp.Or(filter.Key, e.ID.Key) == e.ID.Key && cmp.Or(filter.Owner, e.Who.Owner) == e.Who.Owner {
			items = append(items, SubjectRejections{
				Plan: key.plan, Rule: key.rule, Denied: key.rule == "", Key: e.ID.Key, Owner: e.Who.Owner,
				Subject: e.Who.Subject, User: e.Who.User, IP: e.Who.IP, Rejected: e.Count, RejectedAtMost: e.atMost(),
			})
		}
	}
	return items
}

func mostRejectedFirst(a, b SubjectRejections) int {
	return cmp.Or(cmp.Compare(b.Rejected, a.Rejected),
		cmp.Compare(a.Plan, b.Plan), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Key, b.Key))
}
