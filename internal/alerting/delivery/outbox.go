package delivery

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	deliveryPrefix = "msg"
	// lease is how long other nodes leave a claimed delivery alone: enough to send it and record the result, in real time.
	lease = sendTimeout + 5*time.Second
)

// Queries spell out 'pending', since a partial index serves no bound parameter.
const (
	isPending = "status = 'pending'"
	isDue     = isPending + " AND next_try_at <= ? AND (leased_until IS NULL OR leased_until <= ?)"
	isInTurn  = `NOT EXISTS (SELECT 1 FROM deliveries earlier WHERE earlier.status = 'pending'
		AND earlier.channel_id = deliveries.channel_id AND earlier.thread = deliveries.thread AND earlier.turn < deliveries.turn)`
)

// entry is a delivery with what only the outbox needs.
type entry struct {
	Delivery
	TenantID string
	Turn     int64
	// Payload is the notice as JSON, until the delivery is finished.
	Payload string
	// Reached has a line for each recipient that needs no further try.
	Reached string
}

func (entry) TableName() string { return "deliveries" }

func deliveriesOf(tx *gorm.DB, tenantID string) *gorm.DB {
	return database.OfTenant(tx, "deliveries", tenantID)
}

// PendingOn counts what a channel has in the outbox.
func PendingOn(tx *gorm.DB, tenantID, channelID string) (int, error) {
	var count int64
	err := deliveriesOf(tx, tenantID).Where(isPending+" AND channel_id = ?", channelID).Count(&count).Error
	return int(count), err
}

// notice leaves Data as the bytes that were enqueued.
func (e *entry) notice() (*Notice, error) {
	notice := &Notice{Data: new(wire.Raw)}
	return notice, wire.Decode([]byte(e.Payload), notice)
}

// candidate is the delivery that a channel should get next.
type candidate struct{ ID, TenantID, ChannelID string }

// mostUrgent is the id of a channel's next delivery. Reached quotas and statements come in bursts, which a receiver's rate
// turns into a queue. So they go after other alerts, and statements last.
const mostUrgent = "COALESCE(MIN(CASE WHEN type NOT IN ('" + quotaType + "', '" + statementType + "') THEN id END), " +
	"MIN(CASE WHEN type = '" + quotaType + "' THEN id END), MIN(id))"

// candidates has one row for each channel with work, so that no backlog hides another channel's. A node that lacks the
// database's key gets none, and leaves them to the others.
func (s *Service) candidates(ctx context.Context) (found []candidate, err error) {
	err = s.env.DB.Read(ctx, func(db *gorm.DB) error {
		err := db.Table("deliveries").Select(mostUrgent+" AS id, tenant_id, channel_id").
			Where(isDue, s.now(), database.Time(time.Now())).Where(isInTurn).
			Group("tenant_id, channel_id").Order("MIN(id)").Scan(&found).Error
		if err == nil && len(found) > 0 {
			_, err = s.keyring.KeyInUse(db)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}
