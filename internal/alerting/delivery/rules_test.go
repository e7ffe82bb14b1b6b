package delivery

import (
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/wire"
)

func TestOnlyPublicAddressesMayBeReached(t *testing.T) {
	for name, addresses := range map[string]string{
		"loopback":      "127.0.0.1 127.255.255.254 ::1",
		"private":       "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 fc00::1 fd12::1 fec0::1",
		"link-local":    "169.254.0.1 169.254.255.255 fe80::1 fe80::1%eth0",
		"CGNAT":         "100.64.0.0 100.127.255.255",
		"multicast":     "224.0.0.1 239.255.255.255 ff02::1 ff0e::1",
		"unspecified":   "0.0.0.0 0.1.2.3 ::",
		"documentation": "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 2001:db8::1%eth0 3fff::1",
		"reserved":      "240.0.0.1 255.255.255.255 192.0.0.8 198.19.0.1 100::1 5f00::1 2001::1",
		"IPv4 in IPv6":  "::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 ::ffff:0:10.0.0.1",
		"NAT64":         "64:ff9b::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1",
		"6to4":          "2002:7f00:1:: 2002:a00:1::1 192.88.99.1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.False(t, mayReach(netip.MustParseAddr(address), nil), "%s %s", name, address)
		}
	}
	assert.False(t, mayReach(netip.Addr{}, nil))
	for address := range strings.FieldsSeq("9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 " +
		"223.255.255.255 2600::1 2001:200::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1") {
		assert.True(t, mayReach(netip.MustParseAddr(address), nil), address)
	}
}

func TestAllowedNetworksOpenOnlyThemselves(t *testing.T) {
	allowed := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fd00::/64")}
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "fd00::1": true, "11.0.0.1": true,
		"10.2.0.1": false, "fd01::1": false, "127.0.0.1": false,
	} {
		assert.Equal(t, want, mayReach(netip.MustParseAddr(address), allowed), address)
	}
}

func TestRetriesStartSoonAndLastADay(t *testing.T) {
	start := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	d, now := &Delivery{CreatedAt: start}, start
	for d.Attempts = 1; ; d.Attempts++ {
		require.Less(t, d.Attempts, 40)
		result := outcomeOf(d, &refusal{}, now)
		if result.status == Failed {
			break
		}
		if now = *result.nextTry; d.Attempts == 3 {
			assert.WithinRange(t, now, start.Add(7*time.Second), start.Add(8*time.Second))
		}
	}
	assert.WithinRange(t, now, start.Add(23*time.Hour), start.Add(24*time.Hour))
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"30": 30 * time.Second, now.Add(time.Hour).Format(http.TimeFormat): time.Hour,
		"": 0, "-1": 0, "soon": 0, "99999999999999999999": 0, now.Add(-time.Hour).Format(http.TimeFormat): 0,
	} {
		assert.Equal(t, want, retryAfter(header, now), header)
	}
}

func TestOneTenantCannotTakeAllWorkers(t *testing.T) {
	w, taken := newWorkers(), 0
	for i := range maxWorkers {
		if w.take(candidate{TenantID: "greedy", ChannelID: strconv.Itoa(i)}) {
			taken++
		}
	}
	assert.Equal(t, maxTenantWorkers, taken)
	other := candidate{TenantID: "other", ChannelID: "c"}
	assert.True(t, w.take(other))
	assert.False(t, w.take(other), "a channel has one send at a time")
	w.release(other)
	assert.True(t, w.take(other))
}

func TestSignaturesMatchKnownValues(t *testing.T) {
	at := time.Unix(1_700_000_000, 0)
	assert.Equal(t, "sign=uroalHrWHORz59talE1o26b8HuX2kOp8WlAN91F9Pj0%3D&timestamp=1700000000000", signForDingTalk("SECexample", at).Encode())
	timestamp, signature := signForFeishu("example-secret", at)
	assert.Equal(t, "1700000000 Gs3YRutIJpVN2FvEXKXHU6bEj2pVdSriQ0niig9EbUk=", timestamp+" "+signature)
}

func TestAnotherTypesURLDrawsAWarning(t *testing.T) {
	for start, service := range serviceURLs {
		to := target{URL: "https://" + start + "token"}
		warnings := warningsOf("webhook", to).Warnings
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0].Detail, "of type "+service)
		assert.NotContains(t, warnings[0].Detail, "token")
		assert.Empty(t, warningsOf(service, to).Warnings)
		assert.Empty(t, warningsOf("webhook", target{URL: "https://example.com/" + start}).Warnings)
	}
	// The type slack refuses this one.
	assert.Empty(t, warningsOf("webhook", target{URL: "https://hooks.slack.com/triggers/token"}).Warnings)
}

func TestPagerDutyHasADefaultURL(t *testing.T) {
	var fields ChannelFields
	require.NoError(t, wire.Decode([]byte(`{"routing_key": "`+strings.Repeat("r", 32)+`"}`), &fields))
	var to target
	require.NoError(t, pagerDuty{}.configure(&to, fields))
	assert.Equal(t, pagerDutyURL, to.URL)
	assert.Equal(t, []string{"routing_key"}, pagerDuty{}.show(to).Hidden)
}
