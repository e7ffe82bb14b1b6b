package decisionlog

import (
	"fmt"
	"maps"
	"time"
)

// trimEvery is how many entries of one result a node writes before it deletes the oldest, down to resultKind.rows.
const trimEvery = 250

// flushState is what one flush leaves for the next about a tenant. Only flushes use it.
type flushState struct {
	tenantID string
	suffix   string
	// drainedAt is in real time.
	drainedAt time.Time
	budgets   [len(resultKinds)]writeBudget
	// untilTrim starts at zero, so that a tenant whose checks come seldom is trimmed too.
	untilTrim [len(resultKinds)]int
	// minutes has the running tally of each rule. Its row is overwritten with the total, so a repeated write doubles nothing.
	minutes map[tallyKey]*minuteTally
}

type minuteTally struct {
	id string
	tally
}

func newFlushState(tenantID string) flushState {
	return flushState{tenantID: tenantID, suffix: randomSuffix(), minutes: map[tallyKey]*minuteTally{}}
}

// drain turns what the buffer holds into rows. share is the part of the full write rate that the tenant may use.
func (r *tenantBuffer) drain(share float64) tenantRows {
	state := &r.flushState
	state.drainedAt = time.Now()
	var room [len(resultKinds)]int
	for i := range resultKinds {
		room[i] = state.budgets[i].available(&resultKinds[i], share, state.drainedAt)
	}
	reservoirs, tallies := r.take(room)
	rows := tenantRows{tenantID: state.tenantID}
	for i := range reservoirs {
		reservoirs[i].shrink(room[i])
		state.addDecisions(&rows, i, &reservoirs[i])
	}
	for key, fresh := range tallies {
		state.addTally(&rows, key, fresh)
	}
	return rows
}

func (state *flushState) addDecisions(rows *tenantRows, kind int, taken *reservoir) {
	for i, s := range taken.samples {
		row := newDecisionRow(s.Outcome, resultKinds[kind].result)
		row.ID, row.StandsFor = fmt.Sprintf("%s%08x%s", firstID(s.At), s.sequence, state.suffix), taken.standsFor(i)*s.Checks()
		rows.decisions = append(rows.decisions, row)
	}
	state.budgets[kind].spent += float64(len(taken.samples))
	if state.untilTrim[kind] -= len(taken.samples); state.untilTrim[kind] < 0 {
		state.untilTrim[kind] = trimEvery
		rows.trim = append(rows.trim, resultKinds[kind])
	}
}

func (state *flushState) addTally(rows *tenantRows, key tallyKey, fresh *tally) {
	minute := state.minutes[key]
	if minute == nil {
		maps.DeleteFunc(state.minutes, func(old tallyKey, _ *minuteTally) bool { return old.start != key.start })
		minute = &minuteTally{id: newTallyID(key)}
		state.minutes[key] = minute
	}
	minute.add(fresh)
	minute.prune()
	for i := range minute.Entries {
		if e := &minute.Entries[i]; e.Who == nil {
			e.Who, e.example = identify(e.example, key.rule), nil
		}
	}
	rows.tallies = append(rows.tallies, newTallyRow(state.tenantID, minute.id, key, time.Minute, &minute.tally))
}
