package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var addressSpellings = map[string][]string{
	"203.0.113.7": {
		"203.0.113.7", " 203.0.113.7 ", "203.0.113.7:5001", "::ffff:203.0.113.7", "::FFFF:CB00:7107", "[::ffff:203.0.113.7]:443",
	},
	"2001:db8::1": {"2001:DB8:0:0:0:0:0:1", "[2001:db8::1]", "[2001:db8::1]:443", "2001:db8::1%eth0", "[2001:db8::1%25eth0]:443"},
}

var notAddresses = []string{
	"", "[]", "example.com", "203.0.113", "203.0.113.07", "203.0.113.256", "203.0.113.7:", "203.0.113.7:65536", "203.0.113.0/24",
	"203.0.113.7, 198.51.100.1", "2001:db8::1%eth0,198.51.100.1", "2001:db8::1%eth0\t198.51.100.1", "[2001:db8::1",
}

func TestOneAddressManySpellings(t *testing.T) {
	for want, spellings := range addressSpellings {
		for _, text := range spellings {
			address, ok := ParseAddress(text)
			assert.True(t, ok, text)
			assert.Equal(t, want, address.String(), text)
		}
	}
}

func TestAnythingElseIsNoAddress(t *testing.T) {
	for _, text := range notAddresses {
		_, ok := ParseAddress(text)
		assert.False(t, ok, "%q", text)
	}
}

func TestIPv6CountsByNetwork(t *testing.T) {
	same := func(p *Plan, a, b string) bool {
		return check{ip: a}.claim(t, p).Counter == check{ip: b}.claim(t, p).Counter
	}
	standard := planOf(t, bucketWith(`"by": ["ip"]`))
	assert.True(t, same(standard, "2001:db8:0:1::1", "2001:db8:0:1:ffff::2"))
	assert.False(t, same(standard, "2001:db8:0:1::1", "2001:db8:0:2::1"))

	wide := planOf(t, bucketWith(`"by": ["ip"], "ipv6_prefix": 16`))
	assert.True(t, same(wide, "2001:db8:0:1::1", "2001:db8:0:2::1"))
	assert.False(t, same(wide, "203.0.113.7", "::ffff:203.0.113.8"), "IPv4 stays whole")
}

func FuzzAddress(f *testing.F) {
	for _, spellings := range addressSpellings {
		for _, text := range spellings {
			f.Add(text)
		}
	}
	for _, text := range append(notAddresses, "::ffff:203.0.113.0/120", "::ffff:0:0/95", "::/0") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, ok := ParseAddress(text); ok {
			again, _ := ParseAddress(address.String())
			require.Equal(t, address, again)
			require.False(t, address.Is4In6() || address.Zone() != "")
		}
		if network, ok := parseNetwork(text); ok {
			p, err := Compile(Spec{Deny: []Match{{IP: []string{text}}}})
			require.NoError(t, err)
			require.True(t, p.Denies(&check{ip: network.Addr().String()}.request().Subject, start), "a network holds its first address")
		}
	})
}
