package redisstore

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const numberSize = 8

var errBadReply = errors.New("the script's reply is malformed")

// reply reads a script's answer: packed numbers, then stored records. Reading past the end sets err.
type reply struct {
	numbers, records []byte
	err              error
}

func newReply(text string) *reply {
	r := &reply{numbers: []byte(text)}
	size := r.number() * numberSize
	r.numbers, r.records = r.cut(r.numbers, size)
	return r
}

func (r *reply) cut(data []byte, size int64) (first, rest []byte) {
	if size < 0 || size > int64(len(data)) {
		size, r.err = 0, errBadReply
	}
	return data[:size:size], data[size:]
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

func (r *reply) detail() *algorithm.Detail {
	return &algorithm.Detail{r.number(), r.number(), r.number(), r.number()}
}

// record decodes the next stored record, calling item for the numbers of each claim in it.
func (r *reply) record(item func(from *reply)) (expires int64, memo []byte) {
	record := &reply{}
	record.numbers, r.records = r.cut(r.records, r.number())
	expires = record.number()
	for count := record.number(); count > 0 && record.err == nil; count-- {
		item(record)
	}
	r.err = errors.Join(r.err, record.err)
	return expires, record.numbers
}
