package work_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

func TestCheapAnswersAreRefused(t *testing.T) {
	allowed := work.Work{Rules: work.Mixed[:1], Batch: 1}.Allowed
	assert.NoError(t, allowed(http.StatusOK, []byte(`{"allowed":true,"rules":[{"allowed":true}]}`)))
	assert.Error(t, allowed(http.StatusOK, []byte(`{"allowed":true,"rules":[]}`)))
	assert.Error(t, allowed(http.StatusOK, []byte(`{"allowed":true,"rules":[{"allowed":true}],"degraded":true}`)))

	assert.NoError(t, work.Rejected(http.StatusTooManyRequests, []byte(`{"reason":"rate_limited"}`)))
	assert.Error(t, work.Rejected(http.StatusTooManyRequests, []byte(`{"reason":"cost_exceeds_limit"}`)))

	assert.Error(t, work.Work{Rules: work.Mixed}.EnvoyAllowed(http.StatusOK, []byte(`{"overallCode":"OK","statuses":[{"code":"OK"}]}`)))
}

func TestTheAuditCountsCharges(t *testing.T) {
	w := work.Work{Rules: work.Mixed}
	charged := func(n int) []byte { return fmt.Appendf(nil, `{"rules":[{"remaining":%d}]}`, w.Capacity(w.Rules[0])-n) }

	assert.NoError(t, w.Audit(charged(5), 5, 5))
	assert.NoError(t, w.Audit(fmt.Appendf(nil, `{"decisions":[%s]}`, charged(5)), 5, 5))
	assert.NoError(t, w.Audit(charged(4), 4, 5))
	assert.Error(t, w.Audit(charged(4), 5, 5))
	assert.Error(t, w.Audit(charged(6), 4, 5))
}
