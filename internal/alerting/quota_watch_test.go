package alerting

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

func watching(t *testing.T) (w *quotaWatcher, usedUpBy func(user int) *quota.Outcome) {
	var spec plan.Spec
	require.NoError(t, plan.Decode([]byte(`{"rules": [{"name": "r", "by": ["user"], "algorithm": "calendar", "limit": 1, "period": "day"}]}`), &spec))
	daily, err := plan.Compile(spec)
	require.NoError(t, err)
	row := &alertRow{ID: "alt", TenantID: "ten"}
	row.Settings.V.Condition = Condition{Type: Quota, Threshold: 1}
	w = newQuotaWatcher(nil)
	w.replace([]*alertRow{row})
	return w, func(user int) *quota.Outcome {
		selection := daily.Select(&plan.Request{Subject: plan.Subject{User: strconv.Itoa(user)}, Cost: 1}, plan.Context{Now: epoch})
		return &quota.Outcome{
			Holder: &catalog.Holder{TenantID: "ten"}, At: epoch, Decision: &quota.Decision{},
			Selection: &selection, Verdicts: []limiter.Verdict{{Used: 1, Reset: day}},
		}
	}
}

func TestCrossingsWaitWithinABoundAndTheRestComeLater(t *testing.T) {
	w, usedUpBy := watching(t)
	everyone := func() {
		for user := range maxWaitingPerAlert + 300 {
			w.Decided(usedUpBy(user))
		}
	}
	alert := w.all()[0]
	for _, want := range []int{maxWaitingPerAlert, 300, 0} {
		everyone()
		require.Len(t, alert.crossings(), want)
		w.done(alert, alert.crossings(), alert.crossings())
	}
	w.Decided(usedUpBy(-1))
	assert.EqualValues(t, 1, w.waiting.Load())
	w.replace(nil)
	assert.Zero(t, w.waiting.Load())
}

func TestOtherTenantsCrossingsLeaveAnAlertSomeRoom(t *testing.T) {
	w, usedUpBy := watching(t)
	w.waiting.Add(maxWaiting)
	for user := range 2 * alwaysWaiting {
		w.Decided(usedUpBy(user))
	}
	assert.Len(t, w.all()[0].crossings(), alwaysWaiting)
}

func TestADegradedCheckReachesNoQuota(t *testing.T) {
	w, usedUpBy := watching(t)
	outcome := usedUpBy(1)
	outcome.Decision.Degraded = true
	w.Decided(outcome)
	assert.Zero(t, w.waiting.Load())
}

func TestACheckPastTheThresholdAllocatesNothing(t *testing.T) {
	w, usedUpBy := watching(t)
	outcome, alert := usedUpBy(1), w.all()[0]
	w.Decided(outcome)
	w.done(alert, alert.crossings(), alert.crossings())
	assert.Zero(t, testing.AllocsPerRun(1000, func() { w.Decided(outcome) }))
}
