package alerting

import (
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/database"
)

// eventsPerInsert keeps a statement's parameters few, since SQLite's driver binds them in quadratic time.
const eventsPerInsert = 200

// announcement is an event of an incident, and the notice of it for some channels.
type announcement struct {
	event    Event
	notice   delivery.Notice
	channels []string
}

// publish adds events to their incidents' histories, and queues their notices in the same order. It takes a few
// statements however many there are: a transaction with some for each would run out of time on a distant database,
// and so would every later try of it.
func (s *Service) publish(tx *gorm.DB, a *alertRow, all ...announcement) error {
	events := make([]Event, len(all))
	var notices []delivery.Addressed
	for i, one := range all {
		one.event.TenantID, one.event.Revision, one.event.Notified = a.TenantID, a.Revision, len(one.channels)
		one.notice.TenantID, one.notice.At = a.TenantID, one.event.At
		if events[i] = one.event; len(one.channels) > 0 {
			notices = append(notices, delivery.Addressed{Notice: one.notice, ChannelIDs: one.channels})
		}
	}
	if err := tx.CreateInBatches(events, eventsPerInsert).Error; err != nil {
		return err
	}
	if err := nameKeys(tx, a.TenantID, notices); err != nil {
		return err
	}
	return s.config.Delivery.Enqueue(tx, notices...)
}

// nameKeys is for a key without an owner. It stands in for one under its id, which tells a reader nothing.
func nameKeys(tx *gorm.DB, tenantID string, notices []delivery.Addressed) error {
	var lines []string
	for i := range notices {
		lines = append(lines, notices[i].Lines...)
	}
	names, err := database.NamesIn(tx, tenantID, lines...)
	for i := range notices {
		for j, line := range notices[i].Lines {
			notices[i].Lines[j] = names.Replace(line)
		}
	}
	return err
}
