package delivery

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"
)

const (
	// shortWait is how long a send waits for its allowance where it is. For more, a notice goes back to the outbox.
	shortWait    = 3 * time.Second
	longestPause = time.Hour
)

// A permit is what one try may do now.
type permit struct {
	// granted is false if all of the try has to wait.
	granted bool
	// to is the recipients of mail that may get it now.
	to []string
	// wait is how long until some of what was held back may go. It is zero if nothing was.
	wait time.Duration

	taken   []allowance
	takenAt time.Time
}

// A leg is the part of a try that goes or waits as a whole: all of it, or the mail to one recipient.
type leg struct {
	recipient  string
	allowances []allowance
}

// legsOf leaves out the recipients that have had the notice, and those that have yet to confirm.
func (s *Service) legsOf(tx *gorm.DB, channel *channelRow, noticeType string, reached []string) (legs []leg, err error) {
	if len(channel.Target.To) == 0 {
		if kind, known := s.kinds[channel.Type]; known {
			legs = []leg{{allowances: kind.allowances(channel)}}
		}
		return legs, nil
	}
	roster, err := loadRoster(tx, channel.TenantID, channel)
	if err != nil {
		return nil, err
	}
	for _, address := range channel.Target.To {
		if standing := roster.standing(channel.ID, address); standing != unconfirmed && !slices.Contains(reached, address) {
			legs = append(legs, leg{address, mailAllowances(channel.TenantID, address, mailRatesOf(noticeType), standing)})
		}
	}
	return legs, nil
}

// takePermit uses up the allowances of the legs that may go.
func (s *Service) takePermit(tx *gorm.DB, legs []leg) (*permit, error) {
	var wanted []allowance
	for _, leg := range legs {
		wanted = append(wanted, leg.allowances...)
	}
	p := &permit{granted: len(legs) == 0}
	return p, s.changeAllowances(tx, wanted, func(rows allowanceRows) {
		p.takenAt = s.now()
		for _, leg := range legs {
			p.add(leg, rows.take(leg.allowances, p.takenAt))
		}
	})
}

func (p *permit) add(leg leg, wait time.Duration) {
	if wait > 0 {
		if p.wait == 0 || wait < p.wait {
			p.wait = wait
		}
		return
	}
	p.granted, p.taken = true, append(p.taken, leg.allowances...)
	if leg.recipient != "" {
		p.to = append(p.to, leg.recipient)
	}
}

// narrow returns the channel with only the permitted recipients.
func (p *permit) narrow(channel channelRow) *channelRow {
	channel.Target.To = p.to
	return &channel
}

// settle gives back what a try has not used. If the receiver has had too much, it gets nothing more for the pause.
func (s *Service) settle(tx *gorm.DB, p *permit, failure *refusal, pause time.Duration) error {
	spared := func(a allowance) bool { return a.isSpared != nil && a.isSpared(failure) }
	paused := func(a allowance) bool { return a.pausable && failure != nil && failure.throttled }
	changed := slices.DeleteFunc(slices.Clone(p.taken), func(a allowance) bool { return !spared(a) && !paused(a) })
	return s.changeAllowances(tx, changed, func(rows allowanceRows) {
		for _, a := range changed {
			if spared(a) {
				rows[a.id].giveBack(p.takenAt)
			} else {
				rows[a.id].pause(s.now().Add(min(pause, longestPause)))
			}
		}
	})
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
