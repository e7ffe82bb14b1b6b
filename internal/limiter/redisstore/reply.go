package redisstore

import (
	"encoding/binary"
	"errors"
	"math"
)

const numberSize = 8

var errBadReply = errors.New("the script's reply is malformed")

// reply reads a script's answer: packed numbers, then stored records. Reading past the end sets err.
type reply struct {
	numbers []byte
	records []string
	err     error
}

func newReply(parts []string) *reply {
	if len(parts) == 0 {
		return &reply{err: errBadReply}
	}
	return &reply{numbers: []byte(parts[0]), records: parts[1:]}
}

func (r *reply) number() int64 {
	if len(r.numbers) < numberSize {
		r.err = errBadReply
		return 0
	}
	n := math.Float64frombits(binary.LittleEndian.Uint64(r.numbers))
	r.numbers = r.numbers[numberSize:]
	return int64(n)
}

// next splits off some numbers, to be read side by side with those that follow them.
func (r *reply) next(count int) (part reply) {
	size := min(count*numberSize, len(r.numbers))
	part.numbers, r.numbers = r.numbers[:size], r.numbers[size:]
	return part
}

// record decodes the next stored record, calling item for the numbers of each claim in it.
func (r *reply) record(item func(from *reply)) (expires int64, memo []byte) {
	if len(r.records) == 0 {
		r.err = errBadReply
		return 0, nil
	}
	record := newReply(r.records[:1])
	r.records, expires = r.records[1:], record.number()
	for count := record.number(); count > 0 && record.err == nil; count-- {
		item(record)
	}
	r.err = errors.Join(r.err, record.err)
	return expires, record.numbers
}
