package algorithm

import (
	"cmp"
	_ "embed"
	"slices"
)

// Ledger is the Kind of a calendar counter that an owner is billed by. It meets a charge from the limit, then from the
// owner's Wallet, then as overage, and it keeps a cycle's figures after the cycle's end.
const Ledger Kind = 10

const (
	// RefundGrace is how long after its end a cycle takes refunds, in microseconds. No reservation lasts longer.
	RefundGrace = 3600 * 1_000_000
	// bookLife is how long a cycle waits to be copied to the database.
	bookLife = 7 * 24 * RefundGrace
)

// The sources of a charge. Any higher number is the serial of a grant.
const (
	fromLimit   = 0
	fromOverage = 1
	// FirstGrant is the lowest serial.
	FirstGrant = 2
)

// The mark of a part names its cycle and its source. A cycle ends on a quarter of an hour, so both fit in a double.
const quarterHour, sources = RefundGrace / 4, 1 << 30

func partMark(ends, source int64) int64 { return -(ends/quarterHour*sources + source) }

//go:embed ledger.lua
var ledgerLua string

//go:embed book.lua
var bookLua string

//go:embed spending.lua
var spendingLua string

var ledger = Algorithm{
	Name: "ledger", Kind: Ledger, Durable: true, SecondKey: true, LuaSettings: calendar.LuaSettings,
	Lua: "local function define_books()\n" + bookLua + spendingLua + "end\n" + ledgerLua, NewCounter: func(*Rule) Counter { return &Book{} },
	// With credits it reads a wallet of up to a hundred grants three times.
	ExtraKeys: func(rule *Rule) int {
		if rule.Credits {
			return 20
		}
		return 1
	},
	MoreSettings: func(rule *Rule) []int64 {
		if !rule.Credits && rule.Overage == 0 {
			return nil
		}
		return []int64{rule.Overage}
	},
}

// Funds is the Detail of a Ledger with credits or overage.
type Funds struct {
	// Included and Overage are what this cycle has used of each, since its last reset.
	Included, Overage int64
	Balance           int64
	// Grants grows with each grant.
	Grants int64
	// DrewOverage is about the present check.
	DrewOverage bool
}

// Funds reads a Ledger's Detail.
func (d *Detail) Funds() Funds {
	return Funds{Included: d[0], Balance: d[1], Overage: d[2], Grants: d[3] / 2, DrewOverage: d[3]%2 == 1}
}

// Room is all that can still be spent.
func (f Funds) Room(rule *Rule) int64 {
	return max(rule.Limit-f.Included, 0) + f.Balance + max(rule.Overage-f.Overage, 0)
}

// Detail implements Detailed.
func (b *Book) Detail(now int64, _ *Rule, charge Charge) Detail {
	cycle, grants := b.present(now), 2*b.Wallet.lastSerial()
	if n := len(charge.Parts); n > 0 && -charge.Parts[n-1].Mark%sources == fromOverage {
		grants++
	}
	return Detail{cycle.liveIncluded(), b.Wallet.balance(now), cycle.LiveOverage, grants}
}

// included is what counts against the limit. A rule without credits or overage counts everything, as a plain calendar does.
func (c *CycleUse) included(rule *Rule) int64 {
	if rule.HasDetail() {
		return c.liveIncluded()
	}
	return c.Live
}

// Delay implements Counter.
func (b *Book) Delay(now int64, rule *Rule, need int64) int64 {
	cycle := b.present(now)
	if need <= (Funds{Included: cycle.included(rule), Overage: cycle.LiveOverage, Balance: b.Wallet.balance(now)}).Room(rule) {
		return 0
	}
	return cmp.Or(cycle.Ends, windowEnd(now, rule)) - now
}

// Report implements Counter.
func (b *Book) Report(now int64, _ *Rule) (used, reset int64) {
	if cycle := b.present(now); cycle.Live > 0 {
		return cycle.Live, cycle.Ends - now
	}
	return 0, 0
}

// Charge implements Counter. What finds no other source is overage, whatever the rule allows of that.
func (b *Book) Charge(now int64, rule *Rule, cost Cost) Charge {
	amount := cost.onTopOf(b.present(now).Live)
	if amount == 0 {
		return Charge{}
	}
	if b.present(now).Ends == 0 {
		b.Cycles = append(b.Cycles, CycleUse{Ends: windowEnd(now, rule)})
	}
	cycle := b.present(now)
	charge, left := Charge{Amount: amount, Mark: cycle.Ends}, amount
	take := func(source, room int64) int64 {
		taken := min(left, max(room, 0))
		if left -= taken; taken > 0 && rule.HasDetail() {
			charge.Parts = append(charge.Parts, Charge{Amount: taken, Mark: partMark(cycle.Ends, source)})
		}
		return taken
	}
	take(fromLimit, rule.Limit-cycle.included(rule))
	for _, grant := range b.Wallet.spendable(now) {
		taken := take(grant.Serial, grant.Amount-grant.Used)
		grant.Used, cycle.Credits, cycle.LiveCredits = grant.Used+taken, cycle.Credits+taken, cycle.LiveCredits+taken
	}
	taken := take(fromOverage, left)
	cycle.Live, cycle.Overage, cycle.LiveOverage = cycle.Live+amount, cycle.Overage+taken, cycle.LiveOverage+taken
	b.keep(now)
	return charge
}

// Refund implements Counter. The mark of a whole charge names no source, so such a refund to a rule with credits or
// overage goes to the sources in reverse order.
func (b *Book) Refund(now int64, rule *Rule, back Charge, _ [16]byte) {
	quarter, order := back.Mark/quarterHour, []int64{fromLimit}
	if back.Mark < 0 {
		quarter, order = -back.Mark/sources, []int64{-back.Mark % sources}
	} else if rule.HasDetail() {
		for _, grant := range b.Wallet.all() {
			order = append(order, grant.Serial)
		}
		order = append(order, fromOverage)
	}
	i := slices.IndexFunc(b.Cycles, func(c CycleUse) bool { return c.Ends/quarterHour == quarter && now < c.Ends+RefundGrace })
	for _, source := range slices.Backward(order) {
		if i >= 0 {
			back.Amount -= b.Cycles[i].giveBack(b.Wallet, source, back.Amount)
		}
	}
}

func (c *CycleUse) giveBack(wallet *Wallet, source, most int64) (amount int64) {
	var live int64
	switch source {
	case fromLimit:
		amount = min(most, c.Included())
		live = min(amount, c.liveIncluded())
	case fromOverage:
		amount = min(most, c.Overage)
		live = min(amount, c.LiveOverage)
		c.Overage, c.LiveOverage = c.Overage-amount, c.LiveOverage-live
	default:
		grant := cmp.Or(wallet.grant(source), &Grant{})
		amount = min(most, c.Credits, grant.Used)
		live = min(amount, c.LiveCredits)
		grant.Used, c.Credits, c.LiveCredits = grant.Used-amount, c.Credits-amount, c.LiveCredits-live
	}
	live = min(live, c.Live)
	c.Live, c.Forgiven = c.Live-live, max(c.Forgiven-(amount-live), 0)
	return amount
}
