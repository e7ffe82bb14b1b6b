package catalog

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/wire"
)

func TestAPlainKeyStaysInItsSizeClass(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(cachedKey{}), uintptr(192))
}

func TestOnlyObjectsAreMerged(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":{"x":1},"c":null}`, `{"a":{"y":2},"b":1e2,"c":3}`, `{"a":{"x":1},"b":1e2,"c":null}`},
		{`{"a":1}`, `{}`, `{"a":1}`}, {`{"a":1}`, ``, `{"a":1}`}, {`{"a":1}`, `[2]`, `{"a":1}`}, {`"text"`, `{"b":2}`, `"text"`},
	} {
		assert.Equal(t, c[2], string(mergeMeta(wire.Raw(c[0]), wire.Raw(c[1]))))
	}
}

func TestAKeyThatAnOlderNodeMadeIsPlainAndEnabled(t *testing.T) {
	f := newFixture(t)
	f.exec(`INSERT INTO api_keys (id, tenant_id, name, plan, owner, hint, reports_load, created_at) VALUES ('k', 't', 'k', 'p', 'o', '', false, now())`)
	key, err := f.store.Key(t.Context(), "t", "k")
	require.NoError(t, err)
	assert.True(t, key.Enabled)
	assert.Zero(t, key.termsBytes())
}
