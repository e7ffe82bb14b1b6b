package quota

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
)

func FuzzTicket(f *testing.F) {
	scope, issued := limiter.NewOwner("tenant", "owner"), time.Unix(1_800_000_000, 0)
	id, genuine := newTicket(scope, issued, true)
	_, strangers := newTicket(limiter.NewOwner("tenant", "other"), issued, true)
	for _, seed := range []string{genuine, " " + genuine + "\n", genuine[:20], genuine + "A", strangers, strings.ToUpper(genuine), "", "hgt_", "hgt_===="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseTicket(scope, text)
		if err != nil {
			require.NotEqual(t, genuine, strings.TrimSpace(text))
			assert.Contains(t, []fault.Kind{fault.Invalid, fault.NotFound}, fault.KindOf(err))
			return
		}
		assert.Equal(t, issued, parsed.issued)
		assert.True(t, parsed.reserved)
		// A fuzzing worker is another process, whose own genuine ticket differs from the seeds'.
		assert.Equal(t, strings.TrimSpace(text) == genuine, parsed.id == id)
	})
}
