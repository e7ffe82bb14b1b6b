package usage

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"
)

// A block's data is its version and then entries, in varints:
//
//	entry = text(key) text(owner) name(plan) count line…
//	line  = name(rule) name(unit) mask value…    a value for each place of the tally that is in the mask
//	text  = length bytes
//	name  = its number among the block's names, followed by its text where it is first used
const blockVersion = 1

var errUnreadableBlock = errors.New("a block of usage is damaged, or a later release wrote it")

// blockKey says whose counts a block holds, and for which time: Width seconds from StartsAt.
type blockKey struct {
	TenantID        string
	Shard           int
	Width, StartsAt int64
}

// block is a row of usage_blocks.
type block struct {
	Key blockKey `gorm:"embedded"`
	// Rolled becomes 1 in the database once a wider block includes these counts.
	Rolled int
	Data   []byte
}

type blockWriter struct {
	data  []byte
	names map[string]uint64
}

func newBlockWriter() *blockWriter {
	return &blockWriter{data: []byte{blockVersion}, names: map[string]uint64{}}
}

func (w *blockWriter) entry(from source, counted lines) {
	w.text(string(from.key))
	w.text(from.owner)
	w.name(from.plan)
	w.number(uint64(len(counted)))
	for i := range counted {
		w.name(counted[i].rule)
		w.name(counted[i].unit)
		w.tally(&counted[i].tally)
	}
}

func (w *blockWriter) number(n uint64) { w.data = binary.AppendUvarint(w.data, n) }

func (w *blockWriter) text(text string) {
	w.number(uint64(len(text)))
	w.data = append(w.data, text...)
}

func (w *blockWriter) name(name string) {
	if number, known := w.names[name]; known {
		w.number(number)
		return
	}
	number := uint64(len(w.names))
	w.names[name] = number
	w.number(number)
	w.text(name)
}

func (w *blockWriter) tally(t *tally) {
	var mask uint64
	for i, n := range t {
		if n != 0 {
			mask |= 1 << i
		}
	}
	w.number(mask)
	for _, n := range t {
		if n != 0 {
			w.data = binary.AppendVarint(w.data, n)
		}
	}
}

type blockReader struct {
	data []byte
	// asText is data again, so that reading a text allocates nothing.
	asText  string
	at      int
	names   []string
	damaged bool
}

// readBlock calls visit for each entry. It uses the lines again for the next one.
func readBlock(data []byte, visit func(source, lines)) error {
	r := blockReader{data: data, asText: string(data)}
	if r.number() != blockVersion {
		return errUnreadableBlock
	}
	var counted lines
	for r.at < len(data) {
		from := source{key: packedKey(r.text()), owner: r.text(), plan: r.name()}
		counted = counted[:0]
		for left := r.number(); left > 0 && !r.damaged; left-- {
			counted = append(counted, line{rule: r.name(), unit: r.name()})
			r.tally(&counted[len(counted)-1].tally)
		}
		if r.damaged {
			return errUnreadableBlock
		}
		visit(from, counted)
	}
	return nil
}

func (r *blockReader) number() uint64 {
	n, size := binary.Uvarint(r.data[r.at:])
	r.advance(size)
	return n
}

func (r *blockReader) advance(size int) {
	if size <= 0 {
		r.damaged = true
		return
	}
	r.at += size
}

func (r *blockReader) text() string {
	size := r.number()
	if size > uint64(len(r.data)-r.at) {
		r.damaged = true
		return ""
	}
	r.at += int(size)
	return r.asText[r.at-int(size) : r.at]
}

func (r *blockReader) name() string {
	number := r.number()
	switch known := uint64(len(r.names)); {
	case number > known:
		r.damaged = true
		return ""
	case number == known:
		r.names = append(r.names, strings.Clone(r.text()))
	}
	return r.names[number]
}

func (r *blockReader) tally(t *tally) {
	mask := r.number()
	r.damaged = r.damaged || mask >= 1<<tallySize
	for ; mask != 0 && !r.damaged; mask &= mask - 1 {
		n, size := binary.Varint(r.data[r.at:])
		r.advance(size)
		t[bits.TrailingZeros64(mask)] = n
	}
}

// sums adds up entries by their source.
type sums map[source]*lines

func (s sums) add(from source, counted lines) {
	sum := s[from]
	if sum == nil {
		sum = new(lines)
		s[from.clone()] = sum
	}
	sum.add(counted)
}

func (s sums) pack() []byte {
	w := newBlockWriter()
	for from, counted := range s {
		w.entry(from, *counted)
	}
	return w.data
}
