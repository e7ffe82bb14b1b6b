package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/node"
)

// printed is a command's output without its line wrapping.
func printed(t *testing.T, args ...string) string {
	output, err := command(t, nil, args...).Output()
	require.NoError(t, err)
	return strings.Join(strings.Fields(string(output)), " ")
}

func TestHelpExplainsEverySetting(t *testing.T) {
	t.Parallel()
	help := printed(t, "--help")
	settings := 0
	for _, field := range reflect.VisibleFields(reflect.TypeFor[node.Settings]()) {
		if field.Anonymous {
			continue
		}
		settings++
		require.NotEmpty(t, field.Tag.Get("help"), field.Name)
		assert.Contains(t, help, strings.TrimSuffix(field.Tag.Get("help"), ".")+" ($HEADGATE_", field.Name)
	}
	assert.Equal(t, settings, strings.Count(help, "($HEADGATE_"))
	assert.Contains(t, help, "reset-password")
	assert.Equal(t, 1, strings.Count(printed(t, "serve", "--help"), "--data-dir"))
	assert.NotContains(t, printed(t, "health", "--help"), "--data-dir")
}

func TestVersionIsPrinted(t *testing.T) {
	t.Parallel()
	require.NotEmpty(t, builtVersion())
	assert.Equal(t, builtVersion(), printed(t, "--version"))
}
