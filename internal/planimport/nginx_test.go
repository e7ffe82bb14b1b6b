package planimport_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/planimport"
)

const (
	// The zones take one line, so that the lines of a test's own text count from 2.
	zoneA  = "limit_req_zone $binary_remote_addr zone=a:1m rate=10r/s; "
	zonesA = zoneA + "\n"
	zones  = zoneA + "limit_req_zone $remote_addr zone=b:1m rate=30r/m;\n"
	client = " ip=192.0.2.1"
)

func TestNginxBurstsAndDelays(t *testing.T) {
	for options, waits := range map[string][]int64{
		"":                {0},
		"burst=3 nodelay": {0, 0, 0, 0},
		"burst=3":         {0, 100, 200, 300},
		"delay=1 burst=3": {0, 0, 100, 200},
		"burst=2 delay=9": {0, 0, 0},
	} {
		tr := imported(t, "nginx", zonesA+"limit_req zone=a "+options+";").notes().needs("ip")
		assert.Equal(t, waits, tr.waits(client), options)
		tr.wait(99*time.Millisecond).passes(0, client).wait(time.Millisecond).passes(1, client)
	}
	imported(t, "nginx", "limit_req_zone $remote_addr zone=a:1m rate=3000r/s; limit_req zone=a burst=7;").passes(8, client)
	imported(t, "nginx", "limit_req_zone $remote_addr zone=a:1m rate=1r/m;\nlimit_req zone=a;").notes("1: 62.5 s")
}

func TestNginxInheritsOnlyWhereABlockHasNone(t *testing.T) {
	imported(t, "nginx", `http {`+zones+`
		limit_conn_zone $binary_remote_addr zone=open:1m;
		limit_req zone=a burst=8 nodelay;
		server {
			gzip on;
			location /inherits/ { proxy_pass http://app; }
			location /own/ { limit_req zone=b burst=11 nodelay; location /own/deeper/ { } }
			location /both/ { limit_req zone=a burst=8 nodelay; limit_req zone=b burst=3 nodelay; }
			location /slots/ { limit_conn open 2; }
			location /trial/ { limit_req_dry_run on; }
		}
	}`).notes("4: dry run here", "10: Settle").each(map[string]int{
		"/" + client: 9, "/inherits/x" + client: 9, "/own/deeper/x" + client: 12, "/both/x" + client: 4, "/slots/x" + client: 2, "/trial/x" + client: many,
	})
}

func TestNginxZoneIsOneCounter(t *testing.T) {
	tr := imported(t, "nginx", zonesA+`
		location / { limit_req zone=a burst=2 nodelay; }
		location /open/ { }
		location /open/search { limit_req zone=a burst=4; }
	`).notes("3: some wait less").each(map[string]int{"/x" + client: 3, "/open/x" + client: many, "/open/search-all" + client: 5})
	tr.passes(3, "/x"+client).passes(2, "/open/search"+client).passes(many, "/open/x"+client).passes(0, "/y"+client)

	imported(t, "nginx", `limit_conn_zone $binary_remote_addr zone=open:1m;
		location / { limit_conn open 2; }
		location /free/ { }
		location /free/not/ { limit_conn open 3; }
	`).each(map[string]int{"/x" + client: 2, "/free/x" + client: many, "/free/not/x" + client: 3}).notes("2: count apart", "2: Settle", "2: Settle")
}

func TestNginxLocationsThatAreAlikeAreWrittenOnce(t *testing.T) {
	tr := imported(t, "nginx", `limit_req_zone $binary_remote_addr zone=z:1m rate=1r/s;
location = /a { limit_req zone=z burst=1 nodelay; }
location = /b { limit_req zone=z burst=1 nodelay; }
location /c/ { limit_req zone=z; }
location ~ \.php$ { limit_req zone=z; }`).each(map[string]int{"/a" + client: 2, "/b" + client: 2, "/c/1" + client: 1, "/d" + client: many})
	assert.Len(t, tr.Plan.Rules[0].Overrides, 1, tr.YAML)
	assert.Len(t, tr.Plan.Rules[0].Price, 3, tr.YAML)
}

func TestNginxLocationsThatAPlanCannotTest(t *testing.T) {
	imported(t, "nginx", zones+`server {
		location / { limit_req zone=a burst=1 nodelay; }
		location ~* \.(css|js)$ { expires 1d; }
		location ~ ^/users/\d+$ {
			limit_req zone=b burst=2 nodelay;
		}
		location @fallback { limit_req zone=b burst=3 nodelay; }
		location @error { return 429; }
		location = /gone { limit_req zone=b; return 410; limit_rate 5k; }
	}`).notes("4: fits-css-js", "5: as /users/*", "8: fits-fallback", "10: never limited", "10: bandwidth").each(map[string]int{
		"/a.css" + client: 2, "/a.css fits-css-js=1" + client: many, "/users/7" + client: 3, "/x fits-fallback=1" + client: 4,
	})
	imported(t, "nginx", zonesA+`location ~ ^(/api/.*|.*\.json)$ { limit_req zone=a; set $sign "\\"; set $brace \{; }`).notes("2: other than /api/**").
		each(map[string]int{"/api/a" + client: 1, "/a.json" + client: many, "/a.json fits-api-json=1" + client: 1})
	// An expression that touches no limit is not worth a note.
	imported(t, "nginx", zonesA+`location ^~ /api/ { limit_req zone=a; } location ~ \.php$ { }`).notes().passes(1, "/api/a.php"+client)
}

func TestNginxKeys(t *testing.T) {
	keyed := func(blocks, key string) *trial {
		return imported(t, "nginx", blocks+"\nlimit_req_zone "+key+" zone=a:1m rate=1r/s; limit_req zone=a burst=1 nodelay;")
	}
	keyed("", "$http_x_api_key").notes().needs("attr.http_x_api_key").passes(2, "http_x_api_key=1").passes(2, "http_x_api_key=2").passes(many, client)
	keyed("", "everyone").needs().passes(2, client).passes(0, "ip=192.0.2.2")
	keyed("", `"${binary_remote_addr}:$http_x_app"`).passes(2, client).passes(2, "http_x_app=1"+client).passes(0, client)
	keyed("", "$binary_remote_addr$request_uri").notes("2: query").passes(2, "/a"+client).passes(2, "/b"+client)

	keyed(`geo $outside { default 1; 10.0.0.0/8 0; 10.9.0.0/16 1; 192.0.2.7 0; }
		map $outside $key { 0 ""; 1 $binary_remote_addr; }`, "$key").notes().needs("ip").
		each(map[string]int{client: 2, "ip=10.1.1.1": many, "ip=10.9.1.1": 2, "ip=192.0.2.7": many})
	keyed(`map $request_method $key { default ""; POST $remote_addr; PUT $remote_addr; }`, "$key").notes().
		passes(many, "GET"+client).passes(2, "POST"+client).passes(0, "PUT"+client)
	keyed(`map $request_method $key { default ""; ~^(POST|PUT)$ $remote_addr; }`, "$key").notes().
		each(map[string]int{"PUT" + client: 2, "GET" + client: many})
	keyed("", "$http_x_forwarded_for").notes("2: the check's ip").needs("ip").passes(2, client).passes(2, "ip=192.0.2.2")
	keyed(`map $uri $key { ~^/api/ $remote_addr; /api/health ""; }`, "$key").notes().
		each(map[string]int{"/api/a" + client: 2, "/api/health" + client: many, "/b" + client: many})
	keyed(`map $http_authorization $key { "" $remote_addr; default $http_authorization; }`, "$key").notes().
		passes(2, client).passes(2, "http_authorization=t"+client).passes(0, "http_authorization=t ip=192.0.2.2")
	keyed(`map $http_user_agent $bot { ~*crawler bots; }`, "$bot").notes("1: as the attr bot").passes(2, "bot=bots").passes(many, client)
	keyed(`map $a $b { default $a; } map $b $a { default $b; }`, "$a").passes(2, "a=1")
}

func TestNginxServers(t *testing.T) {
	imported(t, "nginx", zones+`limit_req_zone $server_name zone=site:1m rate=1r/s;
		server { listen 80; server_name shop.example; return 301 https://$host; }
		server { server_name shop.example www.shop.example; limit_req zone=site burst=1 nodelay; }
		server { server_name Blog.example; limit_req zone=site burst=2 nodelay; location /feed { limit_req zone=a; } }
		server { listen 443 default_server; server_name _; limit_req zone=b burst=4 nodelay; }
		server { server_name *.static.example; }
		server { server_name status.example; }
	`).notes("7: *.static.example").each(map[string]int{
		"host=blog.example /feed" + client: 1, "host=other.example" + client: 5, client: 5, "host=status.example" + client: many,
	}).passes(2, "host=shop.example").passes(0, "host=www.shop.example").passes(3, "host=blog.example")

	// One site needs no host, on however many ports.
	const site = `server_name shop.example; location /a { limit_req zone=a; } }`
	imported(t, "nginx", zonesA+"server { listen 80; "+site+"server { listen 443 ssl; "+site).notes().needs("endpoint", "ip").passes(1, "/a"+client)
	imported(t, "nginx", zones+"server { listen 80; limit_req zone=a; }\nserver { listen 81; limit_req zone=b burst=1; }").notes("3: fits-81").
		each(map[string]int{client: 1, "fits-81=1" + client: 2})
}

func TestNginxTemplatesAndLua(t *testing.T) {
	imported(t, "nginx", zonesA+`limit_req_zone $binary_remote_addr zone=b:1m rate={{ rate }}r/s;
		server {
			listen ${PORT};
			{% if tls %}
			ssl_certificate <%= @cert %>;
			{% endif %}
			set_by_lua_block $n { return #ngx.var.uri .. "}" } # it's fine
			access_by_lua_block {
				-- don't {
				local limiter = require "resty.limit.req"
			}
			location / { limit_req zone=a burst=${BURST:-2} nodelay; }
			location /b { limit_req zone=b; }
			location /c { limit_req zone=a burst=$BURST; }
			location /d { limit_req zone=unknown; }
		}
		stream { server { limit_conn addr 1; } }
		{{ a }} {{ b }}
		limit_req zone=a;
	`).notes("2: placeholder {{ rate }}", "5: template", "9: Lua", "13: its default, 2", "15: placeholder $BURST", "16: rate is unknown", "18: outside", "19: ; missing").
		each(map[string]int{"/a" + client: 3, "/b" + client: many, "/c" + client: many, "/d" + client: many})
}

func TestNginxIncludes(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"nginx.conf":           "http {\ninclude mime.types;\n" + zones + "include /etc/nginx/sites/*.conf;\ninclude gone.conf;\n}",
		"sites/shop.conf":      "server { location /a { include snippets/strict.conf; } location /b { limit_req zone=b burst=2; } }",
		"sites/.old.conf":      "server { server_name old.example; limit_req zone=a; }",
		"snippets/strict.conf": "limit_req zone=a;\ninclude snippets/strict.conf;",
	})
	main := filepath.Join(folder, "nginx.conf")
	for _, paths := range [][]string{{main}, {main, filepath.Join(folder, "sites/shop.conf")}} {
		result, err := planimport.Files("nginx", "", paths...)
		require.NoError(t, err)
		trialOf(t, result).notes("5: gone.conf is missing", "2: includes itself").needs("endpoint", "ip").passes(1, "/a"+client).passes(3, "/b"+client)
		assert.Equal(t, filepath.Join(folder, "snippets/strict.conf"), result.Notes[1].File)
	}

	// What a tenant sends reaches no file.
	imported(t, "nginx", zonesA+"location /x { limit_req zone=a; }\nlocation /a { include "+filepath.Join(folder, "snippets/strict.conf")+"; }").
		notes("3: is not read").passes(many, "/a"+client)

	imported(t, "nginx", `nginx: the configuration file /etc/nginx/nginx.conf syntax is ok
# configuration file /etc/nginx/nginx.conf:
http { `+zoneA+` include conf.d/*.conf; include empty/*; }
# configuration file /etc/nginx/conf.d/shop.conf:
server { location /a { include /etc/nginx/strict; } }
# configuration file /etc/nginx/strict:
limit_req zone=a;
limit_rate 1k;
`).notes("8: bandwidth").passes(1, "/a"+client).passes(many, "/b"+client)
}
