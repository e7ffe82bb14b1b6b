package algorithm

import (
	_ "embed"
	"time"
)

// Ban is the Kind that shuts a subject out once another counter, its claim's Other, has refused it Limit times within
// Period.
const Ban Kind = 12

//go:embed ban.lua
var banLua string

var ban = Algorithm{
	Name: "ban", Kind: Ban, Refusal: "banned", Lua: banLua, NewCounter: func(*Rule) Counter { return &offences{} },
	MoreSettings: func(rule *Rule) (lengths []int64) {
		for _, length := range rule.Gate.Lengths {
			lengths = append(lengths, length.Microseconds())
		}
		return lengths
	},
	ExtraKeys:  func(rule *Rule) int { return 2 + int(rule.Limit)/50 },
	ExtraBytes: func(rule *Rule) (once, _ int) { return 30 + 8*int(rule.Limit), 0 },
	memory:     func(rule *Rule) time.Duration { return max(rule.Period, 24*time.Hour+2*rule.Gate.Lengths[0]) },
}

// BanStanding is the Detail of a Ban.
type BanStanding struct {
	// Left is 0 if no ban is in force.
	Left time.Duration
	// Count is how many bans the subject has had in a row.
	Count int64
	// Struck says that the present check has counted toward a ban, and so has begun any that is in force.
	Struck bool
}

// Ban reads a Ban's Detail.
func (d *Detail) Ban() BanStanding {
	return BanStanding{Left: time.Duration(d[0]) * time.Microsecond, Count: d[1], Struck: d[2] == 1}
}

type offences struct {
	Lifetime
	// count starts again from 0 at forgiven.
	until, count, forgiven int64
	// strikes are the times of the rejections since the last ban, in order.
	strikes []int64
	// These two are about the present step.
	struck, arrived bool
}

func (o *offences) Delay(now int64, _ *Rule, _ int64) int64 { return max(o.until-now, 0) }
func (o *offences) Report(int64, *Rule) (used, reset int64) { return 0, 0 }
func (o *offences) Charge(int64, *Rule, Cost) Charge        { return Charge{} }
func (o *offences) Refund(int64, *Rule, Charge, [16]byte)   {}
func (o *offences) Begin([16]byte)                          { o.struck, o.arrived = false, false }

func (o *offences) Witness(now int64, rule *Rule, refusals Refusals) bool {
	if !refusals.Other || o.until > now {
		return false
	}
	within := rule.Period.Microseconds()
	for len(o.strikes) > 0 && o.strikes[0]+within <= now {
		o.strikes = o.strikes[1:]
	}
	o.strikes, o.struck, o.arrived = append(o.strikes, now), true, o.Expires <= now
	if o.At, o.Expires = 0, max(o.Expires, now+within); int64(len(o.strikes)) < rule.Limit {
		return true
	}
	if o.forgiven <= now {
		o.count = 0
	}
	length := rule.Gate.Lengths[min(int(o.count), len(rule.Gate.Lengths)-1)].Microseconds()
	o.until, o.count, o.forgiven, o.strikes = now+length, o.count+1, now+2*length+day, nil
	o.Expires = o.forgiven
	return true
}

func (o *offences) Detail(now int64, _ *Rule, _ Charge) Detail {
	detail := Detail{max(o.until-now, 0), o.count, 0, presence(o.Expires > now, o.arrived)}
	if o.struck {
		detail[2] = 1
	}
	return detail
}

func (o *offences) Fields(c *Codec) {
	c.Numbers(&o.until, &o.count, &o.forgiven)
	CodeList(c, &o.strikes, func(at *int64) { c.Numbers(at) })
}
