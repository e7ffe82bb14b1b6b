package encryption

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Databases hold values like this one, so neither the derivation nor the format may change.
const storedValue = "hge1:8584ebd1b736:+21/aGjR6LOikg6IbxZRSUUDbfGA6B8hI95zhiBB9OnIT4E"

func TestAStoredValueOpensOnlyWithItsKeyInItsPlace(t *testing.T) {
	key, err := NewKey("a key of exactly 32 characters..")
	require.NoError(t, err)
	value, err := Keyring{Previous: key}.Decrypt(storedValue, "here")
	require.NoError(t, err)
	assert.Equal(t, "hunter2", value)
	assert.NotEqual(t, key.Encrypt(value, "here"), key.Encrypt(value, "here"), "each has a nonce of its own")

	_, err = Keyring{}.Decrypt(storedValue, "here")
	require.ErrorIs(t, err, errUnknownKey)
	for stored, place := range map[string]string{storedValue: "there", storedValue[:30]: "here", storedValue + "!": "here"} {
		_, err = Keyring{Wanted: key}.Decrypt(stored, place)
		require.ErrorIs(t, err, errDamaged)
	}
}
