package limiter

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// dialTimeouts is the time to connect, in timeouts. A dial outlives the call that began it, so a slow
// TLS handshake still serves the next, but one that hangs must not hide that Redis is back.
const dialTimeouts = 3

// ErrRedisMode reports an unknown RedisConfig.Mode.
var ErrRedisMode = errors.New(`the mode must be "single", "sentinel" or "cluster"`)

var errNotURL = errors.New(
	"not a URL of the form redis://user:password@host:6379/0; in a password, write / ? # & ; % as %2F %3F %23 %26 %3B %25")

func init() {
	// The client would log each failed dial; the breaker reports an outage once.
	logging.Disable()
}

func (r *Redis) connect() error {
	if !wellFormed(r.config.URL) {
		return errNotURL
	}
	switch r.config.Mode {
	case "", "single":
		return r.connectSingle()
	case "sentinel":
		return r.connectSentinel()
	case "cluster":
		return r.connectCluster()
	}
	return fmt.Errorf("%w, not %q", ErrRedisMode, r.config.Mode)
}

// wellFormed catches the unescaped passwords that the client would cut short or quote in its error.
func wellFormed(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Fragment != "" || parsed.Host != "" && strings.Contains(parsed.Path, "@") {
		return false
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	for name := range query {
		if strings.Contains(name, "@") {
			return false
		}
	}
	return err == nil
}

func (r *Redis) connectSingle() error {
	options, err := redis.ParseURL(r.config.URL)
	if err != nil {
		return err
	}
	if err := r.trustAuthorities(options.TLSConfig); err != nil {
		return err
	}
	r.redisShard = r.newShard(newClient(options, r.config.Timeout))
	return nil
}

func newClient(options *redis.Options, timeout time.Duration) *redis.Client {
	// A call that may have run must never be sent again, whatever the URL asks for.
	options.MaxRetries = -1
	options.DialerRetries, options.DialTimeout = 1, dialTimeouts*timeout
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout = timeout, timeout
	// With one pool, the connections that a probe finds working are the ones that checks use.
	options.PipelinePoolSize = -1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(options)
}

func (r *Redis) connectSentinel() error {
	options, err := redis.ParseFailoverURL(r.config.URL)
	switch {
	case err != nil:
		return err
	case options.MasterName == "":
		return errors.New("needs the name that Sentinel knows the master by, as in redis://host:26379?master_name=mymaster")
	case options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly:
		return errors.New("every check writes, so replica_only, route_by_latency and route_randomly cannot be used")
	}
	if err := r.trustAuthorities(options.TLSConfig); err != nil {
		return err
	}
	// As in newClient.
	options.MaxRetries, options.PipelinePoolSize, options.ContextTimeoutEnabled = -1, -1, true
	options.DialerRetries, options.DialTimeout = 1, dialTimeouts*r.config.Timeout
	options.ReadTimeout, options.WriteTimeout = r.config.Timeout, r.config.Timeout
	r.redisShard = r.newShard(redis.NewFailoverClient(options))
	return nil
}

func (r *Redis) connectCluster() error {
	options, err := redis.ParseClusterURL(r.config.URL)
	if err != nil {
		return err
	}
	if parsed, _ := url.Parse(r.config.URL); strings.Trim(parsed.Path, "/0") != "" {
		return errors.New("a Cluster has only database 0")
	}
	if err := r.trustAuthorities(options.TLSConfig); err != nil {
		return err
	}
	ofNodes := &redis.Options{
		Username: options.Username, Password: options.Password, TLSConfig: options.TLSConfig,
		ClientName: options.ClientName, Protocol: options.Protocol,
	}
	r.cluster = &cluster{topology: newTopology(r, ofNodes, options.Addrs), config: &r.config}
	r.redisShard = r.cluster.shardAt(options.Addrs[0], nil)
	return nil
}

func (r *Redis) trustAuthorities(config *tls.Config) error {
	if r.config.Authorities == nil {
		return nil
	}
	if config == nil {
		return errors.New("must start with rediss:// when a CA file is set, or the connection would not use TLS")
	}
	config.RootCAs = r.config.Authorities
	return nil
}
