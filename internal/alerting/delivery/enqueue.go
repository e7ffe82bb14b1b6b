package delivery

import (
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Addressed is a notice and the channels that are to get it. Nil ChannelIDs means all the tenant's channels.
type Addressed struct {
	Notice
	ChannelIDs []string
}

// newEntry has the columns that an entry starts with, in types that database.Insert can send.
type newEntry struct {
	ID, TenantID, ChannelID, Thread, Type, Payload, Status, LastError string
	Turn, Attempts                                                    int64
	CreatedAt, NextTryAt                                              time.Time
}

// Enqueue puts one tenant's notices in the outbox in the caller's transaction, in order, once for each of their channels
// that still exists. The caller sees to it that two transactions do not add to one thread at once.
func (s *Service) Enqueue(tx *gorm.DB, notices ...Addressed) error {
	if len(notices) == 0 {
		return nil
	}
	// The lock keeps a channel that is being deleted from failing the caller's transaction.
	var existing []string
	err := channelsOf(tx, notices[0].TenantID).Clauses(clause.Locking{Strength: "KEY SHARE"}).Pluck("id", &existing).Error
	if err != nil || len(existing) == 0 {
		return err
	}
	turns, err := lastTurns(tx, notices)
	if err != nil {
		return err
	}
	var entries []newEntry
	for i := range notices {
		notice := &notices[i]
		payload, err := wire.Encode(notice.Notice)
		if err != nil {
			return err
		}
		turns[notice.Thread]++
		entries = append(entries, s.entriesOf(notice, string(payload), turns[notice.Thread], existing)...)
	}
	return database.Insert(tx, "deliveries", entries)
}

// lastTurns has the last turn of each of the notices' threads that has deliveries pending.
func lastTurns(tx *gorm.DB, notices []Addressed) (map[string]int64, error) {
	threads := make([]string, len(notices))
	for i := range notices {
		threads[i] = notices[i].Thread
	}
	pending := deliveriesOf(tx, notices[0].TenantID).Where(isPending).Where(database.AnyOf(tx, "thread", slices.Compact(threads)))
	return database.MapOf[int64](pending.Select("thread, MAX(turn)").Group("thread"))
}

func (s *Service) entriesOf(notice *Addressed, payload string, turn int64, existing []string) (entries []newEntry) {
	now := s.now()
	for _, channelID := range existing {
		if notice.ChannelIDs == nil || slices.Contains(notice.ChannelIDs, channelID) {
			entries = append(entries, newEntry{
				ID: secret.NewID(deliveryPrefix), TenantID: notice.TenantID, ChannelID: channelID, Thread: notice.Thread, Turn: turn,
				Type: notice.Type, Payload: payload, Status: string(Pending), CreatedAt: now, NextTryAt: now,
			})
		}
	}
	return entries
}
