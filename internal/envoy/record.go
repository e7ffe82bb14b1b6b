package envoy

import (
	"context"
	"strings"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// recordKey is the key of an entry that makes the whole call a record. Envoy itself does not mark the calls that it
// makes for apply_on_stream_done.
const recordKey = "headgate_record"

func isRecord(request *rls.RateLimitRequest) (record bool, err error) {
	for _, descriptor := range request.Descriptors {
		for _, entry := range descriptor.Entries {
			if !strings.EqualFold(entry.Key, recordKey) || entry.Value == "" {
				continue
			}
			// Taking "false" for a record would switch every limit off.
			if entry.Value != "true" {
				return false, fault.New(fault.Invalid, `%s must be "true"; leave the entry out for a check`, recordKey)
			}
			record = true
		}
	}
	return record, nil
}

func (s *service) record(ctx context.Context, caller catalog.Caller, check *quota.Check) (*quota.Decision, error) {
	_, decision, err := s.Quota.Record(ctx, caller, *check)
	if err == nil && !decision.Allowed && hasAmounts(check) {
		s.failures.lostRecord(decision)
	}
	return decision, err
}

// hasAmounts is false for the record that follows a request which was itself refused.
func hasAmounts(check *quota.Check) bool {
	for _, amount := range check.Units.Value {
		if amount.Value > 0 {
			return true
		}
	}
	return check.Cost.Value > 0
}
