package clientip_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/clientip"
)

func TestWhichAddressesAreOneClient(t *testing.T) {
	for want, addresses := range map[string][]string{
		"192.0.2.45/32": {
			"192.0.2.45", "64:ff9b::192.0.2.45", "::192.0.2.45", "::ffff:0:192.0.2.45",
			"2001:0:4136:e378:8000:63bf:3fff:fdd2", "2001:0:1111:2222:0:1234:3fff:fdd2",
			"2002:c000:22d::1", "2002:c000:22d:ffff::2",
		},
		"192.0.2.46/32":           {"64:ff9b::192.0.2.46", "2001:0:4136:e378:8000:63bf:3fff:fdd1"},
		"64:ff9b:1::c000:22d/128": {"64:ff9b:1::192.0.2.45"},
		"2001:db8::/64":           {"2001:db8::1", "2001:db8::5efe:192.0.2.45"},
		"::/64":                   {"::1"},
	} {
		for _, address := range addresses {
			assert.Equal(t, want, clientip.Network(netip.MustParseAddr(address), clientip.SubscriberBits).String(), address)
		}
	}
	assert.False(t, clientip.Network(netip.Addr{}, clientip.SubscriberBits).IsValid())
}
