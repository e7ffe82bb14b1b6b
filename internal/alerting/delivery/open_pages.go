package delivery

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
)

// triesOfAbandoned take about nine minutes.
const triesOfAbandoned = 9

// openPage is an incident that a channel may have opened in PagerDuty. Its resolve normally comes through the outbox.
// The row is for when the channel is deleted, or gets another routing key, before that.
type openPage struct{ ChannelID, DedupKey, TenantID string }

func pagesOf(tx *gorm.DB, channel *channelRow) *gorm.DB {
	return database.OfTenant(tx, "open_pages", channel.TenantID).Where("channel_id = ?", channel.ID)
}

func (c *channelRow) pages() bool { return c.Target.RoutingKey != "" }

// notePage comes before the send, since a trigger whose answer is lost has opened its incident all the same.
func notePage(tx *gorm.DB, channel *channelRow, id string, notice *Notice) error {
	if !channel.pages() || notice.Type == resolvedType {
		return nil
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&openPage{channel.ID, dedupKey(id, notice), channel.TenantID}).Error
}

// forgetPage comes after a notice's last try.
func forgetPage(tx *gorm.DB, channel *channelRow, id string, notice *Notice) error {
	if !channel.pages() || notice.Type == firingType {
		return nil
	}
	return pagesOf(tx, channel).Where("dedup_key = ?", dedupKey(id, notice)).Delete(nil).Error
}

func resolveOf(channel *channelRow, key string) *Notice {
	return &Notice{TenantID: channel.TenantID, Thread: key, Type: resolvedType, Data: aboutIncident{key}}
}

// testKey is the same for all of a channel's tests, so they owe one resolve at most.
func testKey(channel *channelRow) string { return "test_" + channel.ID }

// insureTest queues a resolve for after the test. It is sent if the test's own does not arrive, or the node dies.
func (s *Service) insureTest(tx *gorm.DB, channel *channelRow) error {
	if _, err := findChannel(tx.Clauses(lockChannel), channel.TenantID, channel.ID); err != nil {
		return err
	}
	if err := cancelInsurance(tx, channel); err != nil {
		return err
	}
	if err := notePage(tx, channel, testKey(channel), &Notice{}); err != nil {
		return err
	}
	if err := s.Enqueue(tx, Addressed{*resolveOf(channel, testKey(channel)), []string{channel.ID}}); err != nil {
		return err
	}
	return insurance(tx, channel).Update("next_try_at", s.now().Add(lease)).Error
}

func cancelInsurance(tx *gorm.DB, channel *channelRow) error {
	if !channel.pages() {
		return nil
	}
	if err := forgetPage(tx, channel, testKey(channel), &Notice{}); err != nil {
		return err
	}
	return insurance(tx, channel).Delete(nil).Error
}

func insurance(tx *gorm.DB, channel *channelRow) *gorm.DB {
	return deliveriesOf(tx, channel.TenantID).Where(isPending+" AND thread = ?", testKey(channel))
}

// abandoned is what was open under a routing key that its channel no longer has.
type abandoned struct {
	channel channelRow
	keys    []string
	// sending means that a trigger may be on its way, which a resolve must not overtake.
	sending bool
}

// abandonPages takes the channel as it was before the change.
func abandonPages(tx *gorm.DB, channel channelRow) (*abandoned, error) {
	if !channel.pages() {
		return nil, nil
	}
	left := &abandoned{channel: channel}
	if err := pagesOf(tx, &channel).Pluck("dedup_key", &left.keys).Error; err != nil || len(left.keys) == 0 {
		return nil, err
	}
	var underWay int64
	leased := deliveriesOf(tx, channel.TenantID).Where(isPending+" AND channel_id = ? AND leased_until > ?", channel.ID, database.Time(time.Now()))
	if err := leased.Count(&underWay).Error; err != nil {
		return nil, err
	}
	left.sending = underWay > 0
	return left, pagesOf(tx, &channel).Delete(nil).Error
}

// resolveAbandoned works from memory, since the key that it needs is no longer stored.
func (s *Service) resolveAbandoned(left *abandoned) {
	if left == nil {
		return
	}
	warn := func(open int) {
		s.env.Logger.Warn("incidents may have been left open in PagerDuty", "tenant", left.channel.TenantID, "channel", left.channel.ID, "incidents", open)
	}
	job := candidate{TenantID: left.channel.TenantID, ChannelID: left.channel.ID + left.keys[0]}
	if !s.resolvers.take(job) {
		warn(len(left.keys))
		return
	}
	s.loops.Go(func(running context.Context) {
		defer s.resolvers.release(job)
		if left.sending {
			sleep(running, s.env.Interval(sendTimeout))
		}
		for i, key := range left.keys {
			if i > 0 && running.Err() != nil || !s.resolveWithRetries(running, &left.channel, key) {
				warn(len(left.keys) - i)
				return
			}
		}
	})
}

func (s *Service) resolveWithRetries(running context.Context, channel *channelRow, key string) (resolved bool) {
	for _, delay := range retryDelays[:triesOfAbandoned] {
		failure, err := s.sendNow(context.WithoutCancel(running), channel, resolveOf(channel, key))
		if err == nil && (failure == nil || failure.final) {
			return failure == nil
		}
		if !sleep(running, s.env.Interval(delay)) {
			break
		}
	}
	return false
}
