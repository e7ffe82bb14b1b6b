package decisionlog

import (
	"fmt"
	"maps"
	"time"
)

// trimEvery is how many entries a node adds to a lane before it deletes the lane's surplus.
const trimEvery = 250

// ledger is what the flush remembers of one tenant.
type ledger struct {
	tenantID string
	suffix   string
	// drainedAt is in real time.
	drainedAt  time.Time
	allowances [len(lanes)]allowance
	// untilTrim starts at zero, so that a tenant whose checks come seldom is trimmed too.
	untilTrim [len(lanes)]int
	// minutes are saved whole each time that they grow, so saving one twice doubles nothing.
	minutes map[tallyKey]*minuteTally
}

type minuteTally struct {
	id string
	tally
}

func newLedger(tenantID string) ledger {
	return ledger{tenantID: tenantID, suffix: randomSuffix(), minutes: map[tallyKey]*minuteTally{}}
}

// drain turns what a recorder holds into rows. share is the part of each lane's rate that it may use.
func (r *recorder) drain(share float64) tenantRows {
	l := &r.ledger
	l.drainedAt = time.Now()
	var room [len(lanes)]int
	for i := range lanes {
		room[i] = l.allowances[i].available(&lanes[i], share, l.drainedAt)
	}
	reservoirs, tallies := r.take(room)
	rows := tenantRows{tenantID: l.tenantID}
	for i := range reservoirs {
		reservoirs[i].shrink(room[i])
		l.addDecisions(&rows, i, &reservoirs[i])
	}
	for key, fresh := range tallies {
		l.addTally(&rows, key, fresh)
	}
	return rows
}

func (l *ledger) addDecisions(rows *tenantRows, lane int, taken *reservoir) {
	for i, s := range taken.samples {
		row := newDecisionRow(s.Outcome, lanes[lane].result)
		row.ID, row.StandsFor = fmt.Sprintf("%s%08x%s", firstID(s.At), s.sequence, l.suffix), taken.standsFor(i)
		rows.decisions = append(rows.decisions, row)
	}
	l.allowances[lane].spent += float64(len(taken.samples))
	if l.untilTrim[lane] -= len(taken.samples); l.untilTrim[lane] < 0 {
		l.untilTrim[lane] = trimEvery
		rows.trim = append(rows.trim, lanes[lane])
	}
}

func (l *ledger) addTally(rows *tenantRows, key tallyKey, fresh *tally) {
	minute := l.minutes[key]
	if minute == nil {
		maps.DeleteFunc(l.minutes, func(old tallyKey, _ *minuteTally) bool { return old.start != key.start })
		minute = &minuteTally{id: newTallyID(key)}
		l.minutes[key] = minute
	}
	minute.add(fresh)
	minute.prune()
	for i := range minute.Entries {
		if e := &minute.Entries[i]; e.Who == nil {
			e.Who, e.witness = identify(e.witness, key.rule), nil
		}
	}
	rows.tallies = append(rows.tallies, newTallyRow(l.tenantID, minute.id, key, time.Minute, &minute.tally))
}
