package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/wire"
)

func TestLongValuesStayApartAndCanBeNamed(t *testing.T) {
	stem := "token." + strings.Repeat("é", 4000)
	one, other := check{user: stem + "1"}, check{user: stem + "2"}
	byUser := planOf(t, bucketWith(`"by": ["user"]`))
	assert.NotEqual(t, one.claim(t, byUser).Counter, other.claim(t, byUser).Counter)

	short := one.request().User
	assert.Less(t, len(short), 256)
	assert.Equal(t, one.claim(t, byUser).Counter, check{user: short}.claim(t, byUser).Counter)
	for _, name := range []string{one.user, short} {
		p := planOf(t, `{"deny": [{"user": ["`+name+`"]}]}`)
		assert.True(t, one.denied(p))
		assert.False(t, other.denied(p))
	}
	assert.True(t, one.denied(planOf(t, `{"deny": [{"prefix": {"user": ["`+stem[:keptOfLongValue]+`"]}}]}`)))
}

func TestOnlyLongValuesAreShortened(t *testing.T) {
	longest := strings.Repeat("x", MaxValueSize)
	sent := attrs{"whole": wire.Text(longest), "long": wire.Text(longest + "x")}
	request := check{user: longest, attrs: sent}.request()
	assert.Equal(t, longest, request.User)
	assert.Equal(t, attrs{"whole": sent["whole"], "long": wire.Text(Abridge(longest + "x"))}, request.Attrs)
	assert.Len(t, sent["long"], MaxValueSize+1, "what was sent is not changed")
}
