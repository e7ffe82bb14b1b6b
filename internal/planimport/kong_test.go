package planimport_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestKongAppliesTheMostSpecificPluginAlone(t *testing.T) {
	tr := imported(t, "kong", `_format_version: "3.0"
services:
  - name: shop
    plugins: [{name: rate-limiting, config: {minute: 2}}, {name: cors}]
    routes:
      - {name: catalog, paths: [/shop]}
      - {name: cart, id: r-1, paths: [/shop/cart], plugins: [{name: rate-limiting, config: {minute: 3}}]}
      - {name: paused, paths: [/shop/paused], plugins: [{name: rate-limiting, enabled: false, config: {minute: 99}}]}
  - {name: blog}
routes:
  - {name: blog, service: {name: blog}, paths: [/shop/blog]}
consumers:
  - {username: ann, groups: [{name: gold}], plugins: [{name: rate-limiting, config: {minute: 5}}]}
  - {username: bob, id: c-2, groups: [{name: gold}]}
consumer_groups:
  - {name: gold, plugins: [{name: rate-limiting, config: {minute: 4}}]}
plugins:
  - {name: rate-limiting, config: {minute: 1, hour: null}}
  - {name: rate-limiting, consumer: c-2, route: r-1, config: {minute: 6}}
  - {name: rate-limiting, consumer_group: gold, service: blog, config: {minute: 7}}
`).notes().needs("endpoint", "ip", "user").each(map[string]int{
		"/other user=zed": 1, "/shop/blog user=zed": 1, "/shopping user=zed": 2, "/shop/paused user=zed": 2, "/shop/cart user=zed": 3,
		"/shop/cart" + client: 3, "/shop user=bob": 4, "/shop/cart user=ann": 5, "/shop/cart user=bob": 6, "/shop/blog user=ann": 7,
	})
	// A service's routes share its counter, and a consumer is not also counted by address.
	tr.passes(2, "/shop user=zed"+client).passes(0, "/shop/paused user=zed").passes(2, "/shop"+client)
}

func TestKongRanksRoutes(t *testing.T) {
	const routes = `
routes:
  - {name: long, paths: [/a/b/c, /z], plugins: [{name: rate-limiting, config: {hour: 1, limit_by: service}}]}
  - {name: posts, paths: [/a], methods: [POST], plugins: [{name: rate-limiting, config: {hour: 2, limit_by: service}}]}
  - {name: host, paths: [/a], hosts: [x.example], plugins: [{name: rate-limiting, config: {hour: 3, limit_by: service}}]}
  - {name: regex, paths: ["~/a/[^/]+/c$"], plugins: [{name: rate-limiting, config: {hour: 4, limit_by: service}}]}
  - {name: user, paths: ['~/users/[0-9a-f-]+'], plugins: [{name: rate-limiting, config: {hour: 6, limit_by: service}}]}
  - {name: search, paths: [/users/search], plugins: [{name: rate-limiting, config: {hour: 7, limit_by: service}}]}
  - {name: short, paths: [/z/y]}
  - {name: old, paths: ["/(v1|v2)/old"], plugins: [{name: rate-limiting, config: {hour: 5, limit_by: service}}]}
`
	passes := map[string]int{"GET /a/b/c/d": 1, "POST /a/b/c/d": 2, "POST /a host=x.example": 3, "GET /a/b/c": 4, "/z/y": many, "/z": 1, "/v2/old": many,
		"/users/4f/posts": 6, "/users/search": 7}
	imported(t, "kong", `_format_version: "3.0"`+routes).notes("7: as /users/*/**").each(passes)
	imported(t, "kong", `_format_version: "2.1"`+routes).passes(5, "/v2/old")
}

func TestKongWindowsAndIdentifiers(t *testing.T) {
	plugin := func(name, config string) *trial {
		return imported(t, "kong", "plugins:\n  - name: "+name+"\n    config: {"+config+"}")
	}
	tr := plugin("rate-limiting", "second: 2, month: 3, limit_by: ip, error_message: Slow down").notes()
	tr.passes(2, client).wait(time.Second).passes(1, client).wait(30*24*time.Hour).passes(0, client).wait(12*time.Hour).passes(2, client)
	assert.Equal(t, "Slow down", tr.send(1, client)[0].Message)

	plugin("rate-limiting", "day: 1, limit_by: header, header_name: X-Team").needs("attr.x-team", "ip").
		passes(1, "x-team=a"+client).passes(0, "x-team=a ip=192.0.2.2").passes(1, client)
	plugin("rate-limiting", "day: 1, limit_by: path, path: /hot").passes(1, "/hot"+client).passes(0, "/hot ip=192.0.2.2").passes(1, "/cold"+client)

	const advanced = "limit: [2, 3], window_size: [10, 3600], identifier: ip"
	plugin("rate-limiting-advanced", advanced+", window_type: fixed").notes().
		wait(9*time.Second).passes(2, client).wait(time.Second).passes(1, client)
	plugin("rate-limiting-advanced", advanced).notes("2: counts rejected").
		wait(9*time.Second).passes(2, client).wait(9*time.Second).passes(0, client).wait(time.Second).passes(1, client)
}

func TestKongNamesWhatItCannotSay(t *testing.T) {
	imported(t, "kong", `_plugin_configs: {usual: &usual {minute: 2, limit_by: ip}}
services:
  - name: a
    host: ${{ env "DECK_HOST" }}
    routes: [{paths: [/a]}]
    plugins:
      - name: rate-limiting
        config:
          <<: *usual
          second: ${{ env "DECK_RATE" }}
      - {name: response-ratelimiting}
      - {name: rate-limiting-advanced, config: {limit: [5], window_size: [60], window_type: fixed, identifier: ip}}
plugins:
  - {name: rate-limiting, route: elsewhere, _config: usual, config: {minute: 1}}
`).notes(`10: placeholder ${{ env "DECK_RATE" }}`, "11: response-ratelimiting", "14: fits-elsewhere").
		each(map[string]int{"/a" + client: 2, "/b" + client: many, "/b fits-elsewhere=1" + client: 1})
}

func TestKongPrefersTheFirstOfAConsumersGroupsByName(t *testing.T) {
	imported(t, "kong", `consumers: [{username: ann, groups: [{name: silver}, {name: gold}]}, {username: bob, groups: [{name: silver}]}]
consumer_groups:
  - {name: silver, plugins: [{name: rate-limiting, config: {minute: 2}}]}
  - {name: gold, plugins: [{name: rate-limiting, config: {minute: 3}}]}
`).notes().each(map[string]int{"user=ann": 3, "user=bob": 2})
}

func TestKongConsumersNeedNoPricesBesideRoutes(t *testing.T) {
	tr := imported(t, "kong", `routes:
  - {name: a, paths: [/a], plugins: [{name: rate-limiting, config: {minute: 2}}]}
  - {name: b, paths: [/b]}
plugins:
  - {name: rate-limiting, config: {minute: 3}}
  - {name: rate-limiting, consumer: ann, route: b, config: {minute: 4}}
consumers:
`+repeated(100, "  - {username: u%[1]d, plugins: [{name: rate-limiting, config: {minute: %[1]d}}]}\n")).notes()
	assert.NotContains(t, tr.YAML, "price:")
	tr.each(map[string]int{"/a user=u7": 7, "/c user=u9": 9, "/a user=ann": 2, "/b user=zed": 3, "/b user=ann": 4})
}
