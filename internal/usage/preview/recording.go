package preview

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// presumedDead is how long after its last word a node is taken to be still answering checks.
const presumedDead = int64(15 * time.Second / time.Microsecond)

// interval is in Unix microseconds, and includes both ends.
type interval struct{ from, to int64 }

// stretch is a time for which every check is known. It ends with its last event, but may begin with silence.
type stretch struct {
	from   int64
	events []*event
}

func (s *stretch) to() int64 { return s.events[len(s.events)-1].at }

// after returns the events that are left by a lead-in.
func (s *stretch) after(leadIn time.Duration) []*event {
	return s.events[sort.Search(len(s.events), func(i int) bool { return s.events[i].at-s.from >= leadIn.Microseconds() }):]
}

// recording is the complete stretches of one plan, oldest first.
type recording struct {
	stretches []stretch
	// corrected has the units, and "" for the cost, that some settlement changed.
	corrected map[string]bool
}

func (r *recording) checksAfter(leadIn time.Duration) (checks int64) {
	for i := range r.stretches {
		for _, e := range r.stretches[i].after(leadIn) {
			checks += flagIf(!e.is(flagSettlement), 1)
		}
	}
	return checks
}

func (r *recording) longest() (longest time.Duration) {
	for i := range r.stretches {
		longest = max(longest, time.Duration(r.stretches[i].to()-r.stretches[i].from)*time.Microsecond)
	}
	return longest
}

// load reads the newest blocks of a plan, up to a weight.
func (s *Store) load(ctx context.Context, tenantID, plan string, weight int64) (*recording, error) {
	var recorders []recorderRow
	var blocks, gapRows []row
	oldest := s.oldest()
	// In this order, since a node saves blocks before it vouches for them, and a trim leaves its gap
	// as it deletes them.
	err := s.config.DB.Read(ctx, func(tx *gorm.DB) error {
		return cmp.Or(
			tx.Find(&recorders).Error,
			rowsOf(tx, tenantID, plan).Where(isBlock).Where("ends_at >= ?", oldest).Order("ends_at DESC, id DESC").Find(&blocks).Error,
			database.OfTenant(tx, table, tenantID).Where("plan IN ?", []string{plan, everyPlan}).Not(isBlock).Find(&gapRows).Error,
		)
	})
	if err != nil {
		return nil, err
	}
	gaps := append(unvouched(recorders), interval{0, oldest - 1})
	for i := range gapRows {
		gaps = append(gaps, gapRows[i].interval())
	}
	events, unread := decodeNewest(blocks, gaps, weight)
	r := &recording{stretches: between(append(gaps, unread...), events), corrected: map[string]bool{}}
	for i := range r.stretches {
		r.linkSettlements(r.stretches[i].events)
	}
	return r, nil
}

// unvouched is the time before any node recorded, and that which some node has yet to save.
func unvouched(recorders []recorderRow) (gaps []interval) {
	since := int64(math.MaxInt64)
	for _, r := range recorders {
		if since = min(since, r.Since); !r.Stopped {
			gaps = append(gaps, interval{r.SavedUntil + 1, r.SavedUntil + presumedDead})
		}
	}
	return append(gaps, interval{0, since - 1})
}

// decodeNewest takes blocks newest first, and returns events oldest first, with the time that it left unread.
func decodeNewest(blocks []row, gaps []interval, weight int64) (events []*event, unread []interval) {
	var decoded [][]*event
	for i := range blocks {
		b := &blocks[i]
		if slices.ContainsFunc(gaps, func(gap interval) bool { return gap.from <= b.StartsAt && b.EndsAt <= gap.to }) {
			continue
		}
		if weight <= 0 {
			unread = append(unread, interval{0, b.EndsAt})
			break
		}
		weight -= b.Weight
		if some, ok := decodeBlock(b.Data); ok {
			decoded = append(decoded, some)
		} else {
			unread = append(unread, b.interval())
		}
	}
	slices.Reverse(decoded)
	events = slices.Concat(decoded...)
	slices.SortStableFunc(events, func(a, b *event) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.flags&flagSettlement, b.flags&flagSettlement))
	})
	return events, unread
}

// between divides events into the stretches that no gap touches.
func between(gaps []interval, events []*event) (stretches []stretch) {
	slices.SortFunc(gaps, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	firstAt := func(at int64) int { return sort.Search(len(events), func(i int) bool { return events[i].at >= at }) }
	var from int64
	for _, gap := range append(gaps, interval{from: math.MaxInt64}) {
		if first, end := firstAt(from), firstAt(gap.from); first < end {
			stretches = append(stretches, stretch{from, events[first:end]})
		}
		from = max(from, gap.to+1)
	}
	return stretches
}

// linkSettlements finds each settlement's check by its owner and time, which those of a batch share.
func (r *recording) linkSettlements(events []*event) {
	type reservation struct {
		owner string
		at    int64
	}
	ticketed := map[reservation][]*event{}
	for _, e := range events {
		switch {
		case e.is(flagRejected):
			e.unsure = true
		case e.is(flagTicket):
			key := reservation{e.owner, e.at}
			ticketed[key] = append(ticketed[key], e)
		case e.is(flagSettlement):
			r.link(e, ticketed[reservation{e.owner, e.reservedAt}])
		}
	}
}

func (r *recording) link(settlement *event, candidates []*event) {
	r.corrected[""] = r.corrected[""] || settlement.Cost != 0
	for name := range settlement.Units {
		r.corrected[name] = true
	}
	if len(candidates) != 1 {
		for _, check := range candidates {
			check.unsure = true
		}
		return
	}
	// A stored difference is not trusted to stay in range.
	add := func(a, b int64) int64 { return min(max(a+b, 0), algorithm.MaxAmount) }
	check := candidates[0]
	actual := check.Request
	actual.Cost, actual.Units = add(check.Cost, settlement.Cost), map[string]int64{}
	maps.Copy(actual.Units, check.Units)
	for name, difference := range settlement.Units {
		actual.Units[name] = add(check.Units[name], difference)
	}
	settlement.check, check.settled = check, &actual
}
