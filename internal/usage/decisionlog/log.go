package decisionlog

import (
	"context"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/wire"
)

// LogFilter narrows the log. Empty fields keep all, but for the times, which are both included.
type LogFilter struct {
	usage.Filter
	From, To time.Time
	Result   Result
	Reason   quota.Reason
	User     string
	IP       netip.Addr
	Endpoint plan.Endpoint
}

// Log is one page of decisions, the newest first.
type Log struct {
	Items []Entry `json:"items" validate:"required"`
	// Send it as cursor to get the next page. Null on the last page.
	NextCursor *string `json:"next_cursor" validate:"required" extensions:"x-nullable"`
	// How long entries are kept at most. 0s when the log is switched off.
	Retention wire.Duration `json:"retention" validate:"required" swaggertype:"string" example:"1d"`
	// Some checks between from and to were left out by sampling.
	Sampled bool `json:"sampled" validate:"required"`
	// One item for each result that has entries between from and to, whatever the other filters.
	Sampling []Sampling `json:"sampling" validate:"required"`
} // @name DecisionLog

// Sampling says how complete the log is for one result.
type Sampling struct {
	Result Result `json:"result" validate:"required"`
	// How many entries there are.
	Logged int64 `json:"logged" validate:"required" format:"int64"`
	// How many checks they stand for.
	Checks int64 `json:"checks" validate:"required" format:"int64"`
	// The time of the oldest entry. A full log has lost what came before.
	Since time.Time `json:"since" validate:"required" format:"date-time"`
	// The time of the first entry that stands for several checks.
	SampledFrom *time.Time `json:"sampled_from,omitzero" format:"date-time"`
	// The time of the last such entry.
	SampledTo *time.Time `json:"sampled_to,omitzero" format:"date-time"`
} // @name DecisionSampling

// Decisions reads one page of the log, over all nodes.
func (s *Store) Decisions(ctx context.Context, tenantID string, filter LogFilter, page wire.Page) (Log, error) {
	s.flushTenant(ctx, tenantID)
	log := Log{Items: []Entry{}, Retention: wire.Duration(s.retention), Sampling: []Sampling{}}
	err := s.db.Report(ctx, tenantID, func(tx *gorm.DB) error {
		inSpan := s.between(database.OfTenant(tx, decisionsTable, tenantID), filter.From, filter.To).Session(&gorm.Session{})
		if err := log.readItems(filter.narrow(inSpan), page); err != nil {
			return err
		}
		return log.readSampling(inSpan)
	})
	return log, err
}

// between keeps the rows of a span of time. It hides those past the retention even if they are not deleted yet.
func (s *Store) between(query *gorm.DB, from, to time.Time) *gorm.DB {
	return query.Where("id >= ? AND id < ?", max(firstID(from), s.oldestID()), idAfter(to))
}

func (f *LogFilter) narrow(query *gorm.DB) *gorm.DB {
	return database.Matching(query, map[string]string{
		"result": string(f.Result), "reason": string(f.Reason), "key_id": f.Key, "owner": f.Owner, "plan": f.Plan, "rule": f.Rule,
		"end_user": plan.ShortForm(f.User), "ip": addressText(f.IP), "endpoint": storable(f.Endpoint.String(), maxEndpointSize),
	})
}

func (l *Log) readItems(query *gorm.DB, page wire.Page) error {
	rows, err := database.Paginate(query, page, database.NewestFirst(func(row *decisionRow) string { return row.ID }))
	if err != nil {
		return err
	}
	l.NextCursor = rows.NextCursor
	for i := range rows.Items {
		entry, err := rows.Items[i].entry()
		if err != nil {
			return err
		}
		l.Items = append(l.Items, entry)
	}
	return nil
}

func (l *Log) readSampling(query *gorm.DB) error {
	var sums []struct {
		Result                    Result
		Logged, Checks            int64
		Oldest                    string
		FirstSampled, LastSampled string
	}
	err := query.Select(`result, COUNT(*) AS logged, CAST(SUM(stands_for) AS BIGINT) AS checks, MIN(id) AS oldest,
		MIN(id) FILTER (WHERE stands_for > 1) AS first_sampled, MAX(id) FILTER (WHERE stands_for > 1) AS last_sampled`).
		Group("result").Order("result").Scan(&sums).Error
	for _, sum := range sums {
		sampling := Sampling{Result: sum.Result, Logged: sum.Logged, Checks: sum.Checks, Since: timeOf(sum.Oldest)}
		if sum.Checks > sum.Logged {
			l.Sampled, sampling.SampledFrom, sampling.SampledTo = true, new(timeOf(sum.FirstSampled)), new(timeOf(sum.LastSampled))
		}
		l.Sampling = append(l.Sampling, sampling)
	}
	return err
}
