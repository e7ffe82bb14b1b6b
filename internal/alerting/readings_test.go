package alerting

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/database"
)

// evaluateBeside reads 64 tenants' alerts, four of each, of which some tenants' fail any read that they are in.
func evaluateBeside(t *testing.T, slow func(tenantID string) bool) (reads, evaluated int) {
	group := &alertGroup{}
	for i := range 256 {
		group.alerts = append(group.alerts, &alertRow{TenantID: strconv.Itoa(i % 64)})
	}
	read := func(_ context.Context, part *alertGroup) ([]readout, error) {
		if reads++; slices.ContainsFunc(part.alerts, func(a *alertRow) bool { return slow(a.TenantID) }) {
			return nil, database.ErrUnavailable
		}
		return nil, nil
	}
	err := group.readInParts(t.Context(), read, func() bool { return true }, func(part *alertGroup, _ []readout) error {
		evaluated += len(part.alerts)
		return nil
	})
	assert.ErrorIs(t, err, database.ErrUnavailable)
	return reads, evaluated
}

func TestOneTenantsSlowReadSilencesNoOther(t *testing.T) {
	for _, culprit := range []string{"0", "37", "9"} {
		reads, evaluated := evaluateBeside(t, func(tenantID string) bool { return tenantID == culprit })
		assert.Equal(t, 252, evaluated)
		assert.LessOrEqual(t, reads, 17)
	}
}

func TestARoundGivesUpOnADatabaseThatIsSlowForEveryone(t *testing.T) {
	reads, _ := evaluateBeside(t, func(string) bool { return true })
	assert.Equal(t, 3, reads)
}
