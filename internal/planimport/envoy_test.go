package planimport_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEnvoyPrefersAValueThenAWildcardThenTheKey(t *testing.T) {
	tr := imported(t, "envoy", `domain: shop
descriptors:
  - {key: client, rate_limit: {unit: minute, requests_per_unit: 2}}
  - {key: client, value: "app-*", rate_limit: {unit: minute, requests_per_unit: 3}}
  - {key: client, value: "a*", share_threshold: true, rate_limit: {unit: MINUTE, requests_per_unit: 4}}
  - {key: client, value: app-gold, rate_limit: {unit: minute, requests_per_unit: 9}, detailed_metric: true}
  - {key: client, value: staff, rate_limit: {unlimited: true}}
  - {key: client, value: monitor}
  - {key: client, value: thief, rate_limit: {unit: second, requests_per_unit: 0}}
  - {key: client, value: 007, shadow_mode: true, rate_limit: {unit: second, requests_per_unit: 1}}
`).notes().needs("attr.client").each(map[string]int{
		"client=zed": 2, "client=app-1": 3, "client=ann": 4, "client=app-gold": 9, "client=staff": many, "client=monitor": many,
		"client=thief": 0, "client=007": many, "client=7": 2, "other=x": many,
	})
	tr.passes(3, "client=app-1").passes(3, "client=app-2").passes(4, "client=ann").passes(0, "client=abe")
	assert.False(t, tr.send(2, "client=007")[1].Rules[0].Allowed)
}

func TestEnvoyDoesNotTurnBackFromAValueThatFits(t *testing.T) {
	imported(t, "envoy", `domain: shop
descriptors:
  - key: plan
    rate_limit: {unit: hour, requests_per_unit: 1}
    descriptors:
      - {key: remote_address, rate_limit: {unit: hour, requests_per_unit: 2}}
      - {key: remote_address, value: 192.0.2.9, rate_limit: {unit: hour, requests_per_unit: 3}}
  - key: plan
    value: pro
    descriptors:
      - {key: PATH, value: /export/*, rate_limit: {unit: hour, requests_per_unit: 4}}
`).notes("3: remove those exceptions").needs("attr.plan", "endpoint", "ip").each(map[string]int{
		"plan=free": 1, "plan=free ip=192.0.2.1": 2, "plan=free ip=192.0.2.9": 3,
		"plan=pro /export/a/b": 4, "plan=pro ip=192.0.2.1": many, "plan=pro /about": many,
	}).passes(2, "plan=free ip=2001:db8::1").passes(2, "plan=free ip=2001:db8::2").passes(2, "plan=trial ip=2001:db8::2")
}

func TestEnvoyWindowsAreFixedFromTheEpoch(t *testing.T) {
	for unit, length := range map[string]time.Duration{"second": time.Second, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour, "month": 30 * 24 * time.Hour} {
		tr := imported(t, "envoy", "descriptors: [{key: user, rate_limit: {unit: "+unit+", requests_per_unit: 2}}]")
		tr.now = time.Unix(0, 0).Add(700*length - time.Millisecond)
		tr.passes(2, "user=a").wait(time.Millisecond).passes(2, "user=a").wait(length-time.Millisecond).passes(0, "user=a")
	}
}

func TestEnvoyReplacesOnlyWhereTheReplacerApplies(t *testing.T) {
	imported(t, "envoy", `descriptors:
  - {key: user, rate_limit: {name: base, unit: hour, requests_per_unit: 2}}
  - {key: deal, rate_limit: {replaces: [{name: base}], unit: hour, requests_per_unit: 5}}
  - {key: deal, value: lapsed}
  - {key: staff, rate_limit: {replaces: [{name: base}], unlimited: true}}
`).notes().each(map[string]int{
		"user=a": 2, "user=a deal=big": 5, "user=a deal=lapsed": 2, "user=a staff=1": many, "user=a deal=lapsed staff=1": many,
	})
}

func TestEnvoyNamesWhatItCannotSay(t *testing.T) {
	imported(t, "envoy", `kind: ConfigMap
data:
  README: "not: [yaml"
  config.yaml: |
    domain: shop
    descriptors:
      - {key: file, value: "img*.png", rate_limit: {unit: hour, requests_per_unit: 1}}
      - {key: file, rate_limit: {unit: hour, requests_per_unit: 3}}
      - {key: file, value: big, rate_limit: {unit: hour, requests_per_unit: {{ .Values.big }}}}
      - key: dir
        descriptors:
          - {key: dir, quota_mode: true, rate_limit: {unit: hour, requests_per_unit: "${DIRS:-4}"}}
`).notes("7: fits-file-img-png", "9: placeholder {{ .Values.big }}", "12: as dir_2", "12: its default, 4", "12: quota_mode").each(map[string]int{
		"file=img1.png fits-file-img-png=1": 1, "file=img1.gif": 3, "file=big": many, "dir=a dir_2=b": 4,
	})
}

func TestEnvoyNamesSettingsThatItDoesNotKnow(t *testing.T) {
	imported(t, "envoy", `descriptors:
  - {key: a, rate_limit: {unit: second, unit_multiplier: 30, requests_per_unit: 1}}
  - {key: b, rateLimit: {unit: second, requests_per_unit: 1}}
  - key: c
    rate_limit:
    requests_per_unit: 1
`).notes("2: unit_multiplier", "3: rateLimit", "6: requests_per_unit is no setting of a descriptor")
}
