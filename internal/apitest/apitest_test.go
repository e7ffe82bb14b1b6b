package apitest

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// A timeout that keeps its default makes tests fail only now and then, and only on a busy machine.
func TestNoSettingKeepsAShortTimeout(t *testing.T) {
	settings, timeouts := reflect.ValueOf(Configure(t).Settings), 0
	for _, field := range reflect.VisibleFields(reflect.TypeFor[node.Settings]()) {
		if field.Type == reflect.TypeFor[time.Duration]() {
			timeouts++
			assert.GreaterOrEqual(t, settings.FieldByIndex(field.Index).Interface(), testserver.Patience, field.Name)
		}
	}
	require.NotZero(t, timeouts)
	assert.Len(t, testserver.PatientSettings(), timeouts, "a process gets the same timeouts")
}
