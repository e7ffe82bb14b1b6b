package quota

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/wire"
)

func TestAppendJSONEqualsTheEncoder(t *testing.T) {
	rule := RuleDecision{Name: "a", Allowed: true, Limit: 1, Remaining: 2, ResetMs: 3, Shadow: true, State: "open", Beyond: Beyond{new(int64(0)), new(int64(9))}}
	full := Decision{
		Allowed: true, Reason: Denied, Rule: "a", Plan: "p", Owner: "\"ünï\"\n<\xff", Limit: new(int64(0)), Remaining: new(int64(5)),
		ResetMs: new(int64(1e12)), RetryAfterMs: 6, WaitMs: 7, Message: "a\\b\u2028", Rules: []RuleDecision{rule, {Name: "b"}},
		Skipped: []string{"c", "d"}, Ticket: "hgt_x", SlotTTLMs: 8, Degraded: true, Replayed: true, Position: 1, EstimatedWaitMs: 2, Overage: true, Meta: wire.Raw(`{"a":[1]}`),
		RepeatForMs: 9, Leasable: true,
	}
	for _, filled := range []any{full, rule} {
		for field, value := range reflect.ValueOf(filled).Fields() {
			require.False(t, field.IsExported() && value.IsZero(), "give %s a value here", field.Name)
		}
	}
	for _, decision := range []Decision{full, {}} {
		want, err := wire.Encode(&decision)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(decision.AppendJSON(nil)))
	}
}
