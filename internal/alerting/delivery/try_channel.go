package delivery

import (
	"context"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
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
	failure := s.send(ctx, row, secret.NewID(deliveryPrefix), &Notice{
		Type: "channel.test", At: s.now(), Data: map[string]string{"channel": row.Name},
		Title: "Test of the channel " + row.Name, Lines: []string{"Headgate's alerts will arrive here."},
	})
	if failure != nil {
		return TestResult{Error: failure.reason}, nil // the failure is what the caller asked for
	}
	_ = s.env.DB.Write(ctx, func(tx *gorm.DB) error { return markFailing(tx, row, "") }) // the notice has arrived either way
	return TestResult{Delivered: true}, nil
}
