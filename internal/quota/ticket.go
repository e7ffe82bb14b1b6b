package quota

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
)

const (
	ticketPrefix = "hgt_"
	// A ticket's text is its body (random bytes, the second of issue, a flag), then a seal.
	ticketRandomSize = 16
	ticketBodySize   = ticketRandomSize + 8 + 1
	ticketSealSize   = 8
)

var errNoTicket = fault.New(fault.NotFound, "there is no such ticket for this key's owner, or it is over 1 h old")

// ticket says enough about itself that a second settle can be told from a stranger's, although
// settling leaves nothing behind in the store.
type ticket struct {
	id       limiter.ID
	issued   time.Time
	reserved bool
}

func newTicket(owner limiter.Owner, now time.Time, reserved bool) (limiter.ID, string) {
	body := make([]byte, ticketRandomSize, ticketBodySize+ticketSealSize)
	_, _ = rand.Read(body) // never fails
	body = append(binary.BigEndian.AppendUint64(body, uint64(now.Unix())), 0)
	if reserved {
		body[ticketBodySize-1] = 1
	}
	id := ticketID(owner, body)
	return id, ticketPrefix + base64.RawURLEncoding.EncodeToString(append(body, id[:ticketSealSize]...))
}

func ticketID(owner limiter.Owner, body []byte) limiter.ID { return owner.ID("ticket", string(body)) }

func parseTicket(owner limiter.Owner, text string) (ticket, error) {
	if text = strings.TrimSpace(text); text == "" {
		return ticket{}, fault.At("/ticket", "ticket is required")
	}
	encoded, prefixed := strings.CutPrefix(text, ticketPrefix)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(decoded) != ticketBodySize+ticketSealSize {
		return ticket{}, errNoTicket
	}
	body, seal := decoded[:ticketBodySize], decoded[ticketBodySize:]
	id := ticketID(owner, body)
	if !bytes.Equal(seal, id[:ticketSealSize]) {
		return ticket{}, errNoTicket
	}
	return ticket{
		id:       id,
		issued:   time.Unix(int64(binary.BigEndian.Uint64(body[ticketRandomSize:])), 0),
		reserved: body[ticketBodySize-1] == 1,
	}, nil
}
