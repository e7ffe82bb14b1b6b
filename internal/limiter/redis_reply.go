package limiter

import (
	"encoding/binary"
	"errors"
	"math"
)

var errBadReply = errors.New("the script's reply is malformed")

// reply reads a script's answer: packed numbers, then blobs. Reading past the end sets err.
type reply struct {
	numbers []byte
	blobs   []string
	err     error
}

func newReply(parts []string) *reply {
	if len(parts) == 0 {
		return &reply{err: errBadReply}
	}
	return &reply{numbers: []byte(parts[0]), blobs: parts[1:]}
}

func (r *reply) number() int64 {
	const size = 8
	if len(r.numbers) < size {
		r.err = errBadReply
		return 0
	}
	n := math.Float64frombits(binary.LittleEndian.Uint64(r.numbers))
	r.numbers = r.numbers[size:]
	return int64(n)
}

// record decodes the next blob, a stored record: its expiry, a count of items, their numbers, a memo.
func (r *reply) record(item func(from *reply)) (memo []byte) {
	if len(r.blobs) == 0 {
		r.err = errBadReply
		return nil
	}
	record := newReply(r.blobs[:1])
	r.blobs = r.blobs[1:]
	record.number()
	for count := record.number(); count > 0 && record.err == nil; count-- {
		item(record)
	}
	r.err = errors.Join(r.err, record.err)
	return record.numbers
}
