package delivery

import (
	"context"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

const (
	// triesOfFailing is how often a notice fails before its channel is marked.
	triesOfFailing = 3
	// longestQueue bounds the backlog of a channel that gets more notices than its rate lets through, day after day.
	longestQueue = 3 * 24 * time.Hour
	queueTooLong = "it waited three days for its turn; the channel gets more notices than its receiver takes"
)

// claim is a delivery that this node may try until the lease ends.
type claim struct {
	entry
	channel *channelRow
	// content is nil if this node cannot read the payload.
	content *Notice
	permit  *permit
	// sendBy leaves time to record the try before another node may repeat it.
	sendBy time.Time
}

// claim returns nil if another node was quicker or the delivery has to wait. A short wait is left to the caller.
func (s *Service) claim(ctx context.Context, wanted candidate) (won *claim, wait time.Duration, err error) {
	err = s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		c, err := s.lockDue(tx, wanted)
		switch {
		case err != nil || c == nil:
			return err
		case c.channel.unreadable:
			return s.postpone(tx, c, time.Minute)
		}
		legs, err := s.legsOf(tx, c.channel, c.Type, strings.Split(c.Reached, "\n"))
		if err != nil {
			return err
		}
		if c.permit, err = s.takePermit(tx, legs); err != nil {
			return err
		}
		if !c.permit.granted {
			wait, err = s.holdBack(tx, c)
			return err
		}
		won = c
		return s.lease(tx, c)
	})
	return won, wait, err
}

func (s *Service) lockDue(tx *gorm.DB, wanted candidate) (c *claim, err error) {
	c = &claim{}
	if c.channel, err = s.loadChannel(tx, wanted.TenantID, wanted.ChannelID, lockChannel); err != nil {
		if fault.KindOf(err) == fault.NotFound {
			return nil, nil
		}
		return nil, err
	}
	due := s.due(tx, c.channel).Clauses(clause.Locking{Strength: "UPDATE"}).Where("id = ?", wanted.ID).Find(&c.entry)
	if due.RowsAffected == 0 {
		return nil, due.Error
	}
	return c, nil
}

func (s *Service) due(tx *gorm.DB, channel *channelRow) *gorm.DB {
	return deliveriesOf(tx, channel.TenantID).Where("channel_id = ?", channel.ID).Where(isDue, s.now(), database.Time(time.Now()))
}

func (s *Service) lease(tx *gorm.DB, c *claim) error {
	start := time.Now()
	c.sendBy, c.Attempts = start.Add(sendTimeout), c.Attempts+1
	if notice, err := c.notice(); err == nil {
		c.content = notice
		if err := notePage(tx, c.channel, c.ID, notice); err != nil {
			return err
		}
	}
	return deliveriesOf(tx, c.TenantID).Where("id = ?", c.ID).
		Updates(map[string]any{"leased_until": database.Time(start.Add(lease)), "attempts": c.Attempts}).Error
}

// holdBack counts as no try. It returns a wait that is too short to be worth writing down.
func (s *Service) holdBack(tx *gorm.DB, c *claim) (time.Duration, error) {
	switch cutOff := s.now().Add(-longestQueue); {
	case c.CreatedAt.Before(cutOff) && c.Type != resolvedType:
		// A resolve is kept, since its incident would otherwise stay open for ever.
		overdue := s.due(tx, c.channel).Where("created_at < ? AND type = ?", cutOff, c.Type)
		return 0, overdue.Updates(s.finishing(map[string]any{"status": Failed, "next_try_at": nil, "last_error": queueTooLong})).Error
	case c.permit.wait <= shortWait:
		return c.permit.wait, nil
	}
	return 0, s.postpone(tx, c, c.permit.wait)
}

// postpone takes along the deliveries that would meet the same wait, so that a backlog costs one statement.
func (s *Service) postpone(tx *gorm.DB, c *claim, wait time.Duration) error {
	return s.due(tx, c.channel).Where("type = ? AND reached = ?", c.Type, c.Reached).Update("next_try_at", database.Time(s.now().Add(wait))).Error
}

func (s *Service) finishing(changes map[string]any) map[string]any {
	changes["payload"], changes["reached"], changes["finished_at"] = "", "", s.now()
	return changes
}

// record saves the result of a try.
func (s *Service) record(ctx context.Context, c *claim, failure *refusal, result outcome) error {
	return s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		// The channel comes first, as it does when it is deleted, so that the two cannot deadlock.
		if result.status != Pending || c.Attempts >= triesOfFailing {
			if err := s.markFailing(tx, c.channel, result.reason); err != nil {
				return err
			}
		}
		if err := s.recordDelivery(tx, c, result); err != nil {
			return err
		}
		if result.status != Pending && c.content != nil {
			if err := forgetPage(tx, c.channel, c.ID, c.content); err != nil {
				return err
			}
		}
		return s.settle(tx, c.permit, failure, result.delay)
	})
}

// recordDelivery saves only a success if the count of attempts has moved on: another node has claimed the delivery since.
func (s *Service) recordDelivery(tx *gorm.DB, c *claim, result outcome) error {
	changes := map[string]any{"status": result.status, "next_try_at": result.nextTry, "leased_until": nil}
	if result.status != Pending {
		s.finishing(changes)
	} else if len(result.reached) > 0 {
		changes["reached"] = c.Reached + strings.Join(result.reached, "\n") + "\n"
	}
	row := deliveriesOf(tx, c.TenantID).Where(isPending+" AND id = ?", c.ID)
	if result.status != Delivered {
		row = row.Where("attempts = ?", c.Attempts)
	}
	if result.reason != "" {
		changes["last_error"] = result.reason
	}
	return row.Updates(changes).Error
}
