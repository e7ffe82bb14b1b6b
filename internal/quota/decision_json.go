package quota

import (
	"strconv"

	"github.com/headgate-quota/headgate/internal/wire"
)

// AppendJSON gives the same bytes as wire.Encode, and a test holds it to that. It is written out
// because encoding by reflection takes longer than deciding the check. The names of rules and plans,
// reasons and tickets need no escaping.
func (d *Decision) AppendJSON(to []byte) []byte {
	j := jsonText(to).flag(`{"allowed":`, d.Allowed).name(`,"reason":`, string(d.Reason)).name(`,"rule":`, d.Rule)
	j = wire.AppendText(append(wire.AppendText(append(j, `,"plan":`...), d.Plan), `,"owner":`...), d.Owner)
	if d.Limit != nil {
		j = j.figures(*d.Limit, *d.Remaining, *d.ResetMs)
	}
	j = j.span(`,"retry_after_ms":`, d.RetryAfterMs).span(`,"wait_ms":`, d.WaitMs)
	j = j.span(`,"position":`, d.Position).span(`,"estimated_wait_ms":`, d.EstimatedWaitMs)
	if d.Message != "" {
		j = wire.AppendText(append(j, `,"message":`...), d.Message)
	}
	j = j.rules(d.Rules).skipped(d.Skipped).name(`,"ticket":`, d.Ticket).span(`,"slot_ttl_ms":`, d.SlotTTLMs)
	j = j.mark(`,"degraded":true`, d.Degraded).mark(`,"replayed":true`, d.Replayed).mark(`,"overage":true`, d.Overage)
	j = j.span(`,"repeat_for_ms":`, d.RepeatForMs).mark(`,"leasable":true`, d.Leasable).mark(`,"meta":`, len(d.Meta) > 0)
	return append(append(j, d.Meta...), '}')
}

type jsonText []byte

func (j jsonText) rules(rules []RuleDecision) jsonText {
	j = append(j, `,"rules":[`...)
	for i := range rules {
		r := &rules[i]
		j = j.mark(",", i > 0).name(`{"name":`, r.Name).flag(`,"allowed":`, r.Allowed).figures(r.Limit, r.Remaining, r.ResetMs)
		j = append(j.mark(`,"shadow":true`, r.Shadow).optional(`,"credits":`, r.Credits).optional(`,"overage":`, r.Overage).name(`,"state":`, r.State), '}')
	}
	return append(j, ']')
}

func (j jsonText) skipped(names []string) jsonText {
	before := `,"skipped":[`
	for _, name := range names {
		j, before = j.name(before, name), ","
	}
	return j.mark("]", len(names) > 0)
}

func (j jsonText) figures(limit, remaining, resetMs int64) jsonText {
	return j.number(`,"limit":`, limit).number(`,"remaining":`, remaining).number(`,"reset_ms":`, resetMs)
}

func (j jsonText) flag(before string, value bool) jsonText {
	return strconv.AppendBool(append(j, before...), value)
}

func (j jsonText) number(before string, value int64) jsonText {
	return strconv.AppendInt(append(j, before...), value, 10)
}

// The methods below write nothing for a zero value.

func (j jsonText) span(before string, value int64) jsonText {
	if value == 0 {
		return j
	}
	return j.number(before, value)
}

func (j jsonText) optional(before string, value *int64) jsonText {
	if value == nil {
		return j
	}
	return j.number(before, *value)
}

func (j jsonText) name(before, value string) jsonText {
	if value == "" {
		return j
	}
	return append(append(append(append(j, before...), '"'), value...), '"')
}

func (j jsonText) mark(text string, set bool) jsonText {
	if !set {
		return j
	}
	return append(j, text...)
}
