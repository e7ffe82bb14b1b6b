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

// silentNodeTimeout is how long after its last flush a node may still be answering checks that it has not saved.
// After that it is taken to have crashed.
const silentNodeTimeout = int64(15 * time.Second / time.Microsecond)

// interval is in Unix microseconds, and includes both ends.
type interval struct{ from, to int64 }

// stretch is a time without gaps, for which every check is known. It may begin before its first event, and ends with its last.
type stretch struct {
	from   int64
	events []*event
}

func (s *stretch) to() int64 { return s.events[len(s.events)-1].at }

// after returns the events that follow the lead-in: the start of a stretch, which only fills the counters.
func (s *stretch) after(leadIn time.Duration) []*event {
	return s.events[sort.Search(len(s.events), func(i int) bool { return s.events[i].at-s.from >= leadIn.Microseconds() }):]
}

// recording is the complete stretches of one plan, oldest first.
type recording struct {
	stretches []stretch
	// corrected has the names of the units that some settlement changed. The name "" is the cost.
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
	// The order of these reads matters. A node saves blocks before it raises its SavedUntil, and a trim saves
	// a gap as it deletes blocks, so in this order no missing block goes unnoticed.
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
	gaps := append(unsavedTime(recorders), interval{0, oldest - 1})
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

// unsavedTime returns as gaps the time before any node recorded, and the time that a running node has yet to save.
func unsavedTime(recorders []recorderRow) (gaps []interval) {
	since := int64(math.MaxInt64)
	for _, r := range recorders {
		if since = min(since, r.Since); !r.Stopped {
			gaps = append(gaps, interval{r.SavedUntil + 1, r.SavedUntil + silentNodeTimeout})
		}
	}
	return append(gaps, interval{0, since - 1})
}

// decodeNewest decodes blocks, which come newest first, up to a weight. It returns their events oldest first, and
// as gaps the time of the blocks that it left out or could not read.
func decodeNewest(blocks []row, gaps []interval, weight int64) (events []*event, unread []interval) {
	var decoded [][]*event
	outer := outermost(gaps)
	for i := range blocks {
		b := &blocks[i]
		if outer.cover(b.interval()) {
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

// linkSettlements finds each settlement's check by its owner and time. The checks of one batch share both, so they
// cannot be told apart, and are marked unsure.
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
