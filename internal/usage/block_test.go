package usage

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Blocks stay in databases for 13 months, so these bytes must stay readable.
const storedBlock = "\x01" + "\x03\x00\xab\xcd" + "\x04acme" + "\x00\x01p" + "\x02" +
	"\x01\x00" + "\x01" + "\x03\x06\x04" + "\x02\x01r" + "\x03\x06tokens" + "\x04\x09"

func TestStoredFormat(t *testing.T) {
	want := sums{{key: packKey("key_abcd"), owner: "acme", plan: "p"}: {
		{tally: tally{checks: 3, allowed: 2}}, {rule: "r", unit: "tokens", tally: tally{charged: -5}},
	}}
	assert.Equal(t, storedBlock, string(want.pack()))
	got := sums{}
	require.NoError(t, readBlock([]byte(storedBlock), got.add))
	assert.Equal(t, want, got)
}

func TestDamagedBlockIsAnError(t *testing.T) {
	for size := 2; size < len(storedBlock); size++ {
		assert.ErrorIs(t, readBlock([]byte(storedBlock[:size]), sums{}.add), errUnreadableBlock, size)
	}
	assert.ErrorIs(t, readBlock([]byte("\x02"+storedBlock[1:]), sums{}.add), errUnreadableBlock)
}

func TestAnyKeyIDSurvivesPacking(t *testing.T) {
	for _, id := range []string{keyID(7), "", "key_", "key_ABCD", "key_abc", "abcd", "acme"} {
		assert.Equal(t, id, packKey(id).id())
	}
}
