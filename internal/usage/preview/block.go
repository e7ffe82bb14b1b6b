package preview

import (
	"encoding/binary"
	"time"

	"github.com/headgate-quota/headgate/internal/quota"
)

// A block is its version and then its events. An event is its flags, its time as a difference from
// the one before, and its fields. Numbers are varints. A text is its place among the block's earlier
// texts, counted from 1, or else 0, its length and its bytes.
const blockVersion = 1

const (
	flagSettlement = 1 << iota
	flagRejected
	flagTicket
	flagMaxWait
)

const (
	// blockSpan is the most time that one block covers. Blocks expire whole, so it bounds how early a check is deleted.
	blockSpan = int64(5 * time.Second / time.Microsecond)
	// A block's weight is its bytes, plus these for its row, each event, and each attr or unit. They stand for the
	// memory that the block takes once decoded, so the bounds limit a preview's memory and time too.
	rowWeight, eventWeight, entryWeight = 256, 16, 48
)

// block encodes the checks of one plan over a few seconds.
type block struct {
	interval
	data     []byte
	texts    map[string]int64
	last     int64
	overhead int64
}

func newBlock(at int64) *block {
	return &block{interval: interval{at, at}, texts: map[string]int64{}}
}

func (b *block) takes(at int64) bool { return max(b.to, at)-min(b.from, at) <= blockSpan }

func (b *block) weight() int64 { return int64(len(b.data)) + b.overhead }

func (b *block) addCheck(at int64, o *quota.Outcome) {
	request := o.Request
	flags := flagIf(!o.Decision.Allowed, flagRejected) | flagIf(o.Decision.Ticket != "", flagTicket) | flagIf(request.MaxWait.Set, flagMaxWait)
	b.begin(flags, at, o.Owner)
	b.amounts(request.Cost, request.Units)
	b.text(request.User)
	b.bytes(request.IP.AsSlice())
	b.text(request.Method)
	b.text(request.Endpoint.Written())
	b.entries(len(request.Attrs))
	for name, value := range request.Attrs {
		b.text(name)
		b.text(string(value))
	}
	if request.MaxWait.Set {
		b.number(int64(request.MaxWait.Value))
	}
}

func (b *block) addSettlement(at int64, a *quota.Adjustment) {
	b.begin(flagSettlement, at, a.Owner)
	b.amounts(a.Cost, a.Units)
	b.number(at - a.At.UnixMicro())
}

func flagIf(set bool, flag int64) int64 {
	if set {
		return flag
	}
	return 0
}

func (b *block) begin(flags, at int64, owner string) {
	if b.data == nil {
		b.data, b.overhead = []byte{blockVersion}, rowWeight
	}
	b.number(flags)
	b.number(at - b.last)
	b.text(owner)
	b.from, b.to, b.last, b.overhead = min(b.from, at), max(b.to, at), at, b.overhead+eventWeight
}

func (b *block) amounts(cost int64, units map[string]int64) {
	b.number(cost)
	b.entries(len(units))
	for name, amount := range units {
		b.text(name)
		b.number(amount)
	}
}

func (b *block) entries(count int) {
	b.number(int64(count))
	b.overhead += int64(count) * entryWeight
}

func (b *block) number(n int64) { b.data = binary.AppendVarint(b.data, n) }

func (b *block) bytes(value []byte) {
	b.number(int64(len(value)))
	b.data = append(b.data, value...)
}

func (b *block) text(value string) {
	place := b.texts[value]
	if b.number(place); place == 0 {
		b.texts[value] = int64(len(b.texts) + 1)
		b.bytes([]byte(value))
	}
}
