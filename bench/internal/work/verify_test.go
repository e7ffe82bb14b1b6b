package work_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

func TestCheapAnswersAreRefused(t *testing.T) {
	allowed := work.Work{Batch: 1}.Allowed(1)
	assert.NoError(t, allowed(http.StatusOK, []byte(`{"allowed":true,"rules":[{"allowed":true}]}`)))
	assert.Error(t, allowed(http.StatusOK, []byte(`{"allowed":true,"rules":[]}`)))
	assert.Error(t, allowed(http.StatusOK, []byte(`{"allowed":true,"rules":[{"allowed":true}],"degraded":true}`)))

	assert.NoError(t, work.Rejected(http.StatusTooManyRequests, []byte(`{"reason":"rate_limited"}`)))
	assert.Error(t, work.Rejected(http.StatusTooManyRequests, []byte(`{"reason":"cost_exceeds_limit"}`)))

	assert.Error(t, work.EnvoyAllowed(http.StatusOK, []byte(`{"overallCode":"OK","statuses":[{"code":"OK"}]}`)))
}

func TestTheAuditCountsCharges(t *testing.T) {
	var w work.Work
	charged := func(n int) []byte { return fmt.Appendf(nil, `{"rules":[{"remaining":%d}]}`, w.Burst()-n) }

	assert.NoError(t, w.Audit(charged(5), 5, time.Second))
	assert.NoError(t, w.Audit(fmt.Appendf(nil, `{"decisions":[%s]}`, charged(5)), 5, time.Second))
	assert.NoError(t, w.Audit(charged(4), 5, work.Refill))
	assert.Error(t, w.Audit(charged(4), 5, time.Second))
	assert.Error(t, w.Audit(charged(6), 5, work.Refill))
}
