package redisstore

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The script's files share their local variables, so the linter must see them joined.
func TestScriptPassesLuacheck(t *testing.T) {
	if testing.Short() {
		t.Skip("needs luacheck")
	}
	// 43x is a parameter that has the name of a variable around it, which included files cannot avoid.
	linter := exec.CommandContext(t.Context(), "luacheck", "-", "--std", "lua51", "--no-max-line-length", "--ignore", "43.",
		"--read-globals", "redis", "struct", "KEYS", "ARGV")
	linter.Stdin = strings.NewReader(scriptSource)
	findings, err := linter.CombinedOutput()
	assert.NoError(t, err, "%s", findings)
}
