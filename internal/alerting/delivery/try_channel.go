package delivery

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// TestResult is how a test notice fared.
type TestResult struct {
	Delivered bool `json:"delivered" validate:"required"`
	// Why it was not delivered.
	Error string `json:"error,omitzero"`
} // @name ChannelTestResult

// TestChannel sends a notice at once, past the outbox. A send that fails is a result, not an error.
func (s *Service) TestChannel(ctx context.Context, tenantID, id string) (TestResult, error) {
	row, err := s.readChannel(ctx, tenantID, id)
	if err != nil {
		return TestResult{}, err
	}
	test := candidate{TenantID: tenantID, ChannelID: id}
	if !s.testers.take(test) {
		return TestResult{}, fault.New(fault.Overloaded, "a node runs one test of a channel at a time, and %d in all; try again in a moment", maxWorkers)
	}
	defer s.testers.release(test)
	notice := &Notice{
		Type: testType, Thread: testKey(row), At: s.now(), Data: map[string]string{"channel": row.Name},
		Title: "Test of the channel " + row.Name, Lines: []string{"Headgate's alerts will arrive here."},
	}
	failure, err := s.sendNow(ctx, row, notice)
	if err != nil {
		return TestResult{}, err
	}
	if failure != nil {
		return TestResult{Error: failure.reason}, nil // the failure is what the caller asked for
	}
	// The notice has arrived, whatever becomes of this.
	_ = s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := s.markFailing(tx, row, ""); err != nil {
			return err
		}
		return cancelInsurance(tx, row)
	})
	return TestResult{Delivered: true}, nil
}

// sendNow makes one try past the outbox, within the channel's allowances.
func (s *Service) sendNow(ctx context.Context, channel *channelRow, notice *Notice) (*refusal, error) {
	p, err := s.awaitPermit(ctx, channel, notice.Type)
	if err != nil {
		return nil, err
	}
	if !p.granted {
		return heldBack(p.wait), nil
	}
	if notice.Type == testType && channel.pages() {
		if err := s.env.DB.Write(ctx, func(tx *gorm.DB) error { return s.insureTest(tx, channel) }); err != nil {
			return nil, err
		}
	}
	failure, pause := s.send(ctx, p.narrow(*channel), secret.NewID(deliveryPrefix), notice), retryDelays[0]
	if failure != nil {
		pause = max(pause, failure.retryAfter)
	}
	// If this fails, a send stays counted or a pause is not kept, and the receiver will ask for it again.
	_ = s.env.DB.Write(context.WithoutCancel(ctx), func(tx *gorm.DB) error { return s.settle(tx, p, failure, pause) })
	if failure == nil && p.wait > 0 {
		failure = heldBack(p.wait)
		failure.reason = "for some recipients: " + failure.reason
	}
	return failure, nil
}

func (s *Service) awaitPermit(ctx context.Context, channel *channelRow, noticeType string) (p *permit, err error) {
	for patience := shortWait; ; patience -= p.wait {
		err = s.env.DB.Write(ctx, func(tx *gorm.DB) error {
			legs, err := s.legsOf(tx, channel, noticeType, nil)
			if err == nil {
				p, err = s.takePermit(tx, legs)
			}
			return err
		})
		if err != nil || p.granted || p.wait > patience || !sleep(ctx, s.env.Interval(p.wait)) {
			return p, err
		}
	}
}

func heldBack(wait time.Duration) *refusal {
	seconds := (wait + time.Second - 1).Truncate(time.Second)
	return &refusal{reason: fmt.Sprintf("not sent, since too much has been sent there lately; try again in %v", wire.Duration(seconds))}
}
