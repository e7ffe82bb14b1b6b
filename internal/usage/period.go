package usage

import (
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

const maxPoints = 500

// Each step divides a day, so a range of whole days in UTC is covered exactly.
var steps = []int64{fineWidth, 10, minute, 5 * minute, 15 * minute, hour, 6 * hour, day}

// Query asks for the usage of [From, To). A To at or after Now takes in the bucket that is filling.
type Query struct {
	Filter
	From, To, Now time.Time
	// MinStep asks for fewer, wider points.
	MinStep time.Duration
}

// Period is the time that an answer covers: the range asked for, widened to whole steps and cut to
// what is kept.
type Period struct {
	From time.Time `json:"from" validate:"required" format:"date-time"`
	// The first moment that is not covered.
	To   time.Time     `json:"to" validate:"required" format:"date-time"`
	Step wire.Duration `json:"step" validate:"required" swaggertype:"string" example:"1m"`
}

// stepRange is a Period in Unix seconds.
type stepRange struct{ from, to, step int64 }

// stepRange picks the shortest step that is stored for the whole range, and that gives no more than maxPoints.
func (q *Query) stepRange(shards []int) stepRange {
	now, end := q.Now.Unix(), q.To.Add(time.Second-1).Unix()
	if !q.To.Before(q.Now) {
		end = now + 1
	}
	start := max(q.From.Unix(), tiers[len(tiers)-1].oldest(shards, now))
	var f stepRange
	for _, step := range steps {
		f = stepRange{from: floor(start, step), to: ceil(end, step), step: step}
		if step >= max(finestWidth(shards, f.from, now), int64(q.MinStep/time.Second)) && f.points() <= maxPoints {
			break
		}
	}
	if start >= end {
		f.to = f.from
	}
	return f
}

func (f stepRange) points() int64 { return (f.to - f.from) / f.step }

func (f stepRange) period() Period {
	return Period{From: timeOf(f.from), To: timeOf(f.to), Step: wire.Duration(time.Duration(f.step) * time.Second)}
}

func timeOf(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }
