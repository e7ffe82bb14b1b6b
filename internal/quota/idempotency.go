package quota

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	idempotencyLife = time.Minute
	// recordIdempotencyLife allows for a job that reports usage, and is run again hours later.
	recordIdempotencyLife = 24 * time.Hour
)

// replayMemo is stored with an allowed check: all that its answer needs beside the verdicts.
type replayMemo struct {
	Fingerprint limiter.ID     `json:"fingerprint"`
	Plan        string         `json:"plan"`
	Selection   plan.Selection `json:"selection"`
	Ticket      string         `json:"ticket,omitzero"`
	// Record is what the answer to a record shows beside that.
	Record *recordMemo `json:"record,omitzero"`
	// Handoff is set if the charge may yet be given back.
	Handoff *handoffMemo `json:"handoff,omitzero"`
}

type recordMemo struct {
	At    time.Time `json:"at"`
	Zones []string  `json:"zones"`
}

func (a *attempt) askForReplay() error {
	r := &a.request
	if r.idempotencyKey == "" {
		return nil
	}
	// Of the parsed check, so that another spelling of the same one is no conflict.
	amounts, err := json.Marshal([]any{r.Cost, nonNil(r.Units), nonNil(r.Attrs), r.MaxWait, r.reserve})
	if err != nil {
		return err
	}
	a.fingerprint = a.caller.Counters.ID(r.User, r.IP.String(), r.Method, fmt.Sprintf("%#v", r.Endpoint), string(amounts))
	memo, err := json.Marshal(replayMemo{a.fingerprint, a.caller.PlanName, trimmed(a.selection), a.ticket, a.recordMemo(), a.handoffMemo()})
	a.work.Idempotency = &limiter.Idempotency{ID: a.caller.Counters.ID("idempotency key", r.idempotencyKey), TTL: idempotencyLife, Memo: memo}
	if r.record {
		a.work.Idempotency.ID, a.work.Idempotency.TTL = a.caller.Counters.ID("record", r.idempotencyKey), recordIdempotencyLife
	}
	return err
}

func (a *attempt) recordMemo() *recordMemo {
	if !a.request.record {
		return nil
	}
	memo := &recordMemo{At: a.at}
	for i := range a.selection.Claims {
		memo.Zones = append(memo.Zones, a.selection.Claims[i].Rule.Calendar.Zone)
	}
	return memo
}

// restore takes each rule's unit and subject from the repeat, which is the same check.
func (m *recordMemo) restore(a *attempt, first *plan.Selection) {
	a.at = m.At
	for i, zone := range m.Zones {
		first.Claims[i].Rule.Calendar.Zone = zone
		if j := slices.IndexFunc(a.selection.Applied, func(now plan.Applied) bool { return now.Name == first.Applied[i].Name }); j >= 0 {
			first.Applied[i] = a.selection.Applied[j]
		}
	}
}

// trimmed leaves out what the answer to an allowed check does not show, since only those are repeated.
func trimmed(selection plan.Selection) plan.Selection {
	kept := plan.Selection{Skipped: selection.Skipped}
	for i, claim := range selection.Claims {
		claim.Counter, claim.Other, claim.Rule.Calendar.Zone = limiter.ID{}, limiter.ID{}, ""
		kept.Claims = append(kept.Claims, claim)
		kept.Applied = append(kept.Applied, plan.Applied{Name: selection.Applied[i].Name, Shadow: selection.Applied[i].Shadow})
	}
	return kept
}

func nonNil[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

func (a *attempt) replay() (*Decision, error) {
	var memo replayMemo
	if err := json.Unmarshal(a.work.Result.Replay, &memo); err != nil {
		return nil, err
	}
	if memo.Fingerprint != a.fingerprint {
		return nil, fault.New(fault.Conflict, "idempotency_key %q was used for a different check in the last %s", wire.Excerpt(a.request.idempotencyKey),
			map[bool]string{false: "60 s", true: "24 h"}[a.request.record])
	}
	if memo.Record != nil {
		memo.Record.restore(a, &memo.Selection)
	}
	a.selection, a.ticket, a.replayOf = memo.Selection, memo.Ticket, memo.Handoff
	d := a.decide()
	d.Plan, d.Replayed = memo.Plan, true
	return d, nil
}
