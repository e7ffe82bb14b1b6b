package preview

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// event is a recorded check or settlement.
type event struct {
	flags, at int64
	owner     string
	// A settlement's amounts are differences.
	plan.Request
	// reservedAt is the time of a settlement's check, and check is that check, if it is known.
	reservedAt int64
	check      *event
	// settled is a check with its real amounts, if its settlement is known.
	settled *plan.Request
	// unsure says that a check's real amounts may differ from those recorded.
	unsure bool
}

func (e *event) is(flag int64) bool { return e.flags&flag != 0 }

func (e *event) time() time.Time { return time.UnixMicro(e.at) }

// decodeBlock reports false for a block that is damaged, or that a later release wrote.
func decodeBlock(data []byte) (events []*event, ok bool) {
	if len(data) == 0 || data[0] != blockVersion {
		return nil, false
	}
	r := &reader{data: data[1:]}
	for len(r.data) > 0 {
		events = append(events, r.event())
	}
	return events, !r.damaged
}

// reader gives zero values once it has met damage.
type reader struct {
	data    []byte
	texts   []string
	last    int64
	damaged bool
}

// pathEscaper keeps what was decoded from a path from being read as its end.
var pathEscaper = strings.NewReplacer("?", "%3F", "#", "%23", " ", "%20")

func (r *reader) event() *event {
	e := &event{flags: r.number()}
	r.last += r.number()
	e.at, e.owner, e.Cost = r.last, r.text(), r.number()
	e.Units = readEntries(r, r.number)
	if e.is(flagSettlement) {
		e.reservedAt = e.at - r.number()
		return e
	}
	e.User = r.text()
	e.IP, _ = netip.AddrFromSlice(r.bytes()) // no bytes are no address
	e.Method = r.text()
	endpoint := r.text()
	if strings.HasPrefix(endpoint, "/") {
		endpoint = pathEscaper.Replace(endpoint)
	}
	e.Endpoint = plan.ParseEndpoint(endpoint)
	e.Attrs = readEntries(r, func() wire.Text { return wire.Text(r.text()) })
	if e.is(flagMaxWait) {
		e.MaxWait = wire.Some(time.Duration(r.number()))
	}
	return e
}

func readEntries[V any](r *reader, value func() V) map[string]V {
	count := r.upTo(len(r.data))
	if count == 0 {
		return nil
	}
	entries := make(map[string]V, count)
	for range count {
		name := r.text()
		entries[name] = value()
	}
	return entries
}

func (r *reader) fail() { r.data, r.damaged = nil, true }

func (r *reader) number() int64 {
	n, size := binary.Varint(r.data)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return n
}

func (r *reader) upTo(most int) int {
	n := r.number()
	if n < 0 || n > int64(most) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) bytes() (value []byte) {
	length := r.upTo(len(r.data))
	if length > len(r.data) {
		r.fail()
		return nil
	}
	value, r.data = r.data[:length], r.data[length:]
	return value
}

func (r *reader) text() string {
	if place := r.upTo(len(r.texts)); place > 0 {
		return r.texts[place-1]
	}
	r.texts = append(r.texts, string(r.bytes()))
	return r.texts[len(r.texts)-1]
}
