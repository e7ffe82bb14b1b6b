// Package redisconn finds and connects to Redis servers, and keeps track of their health and their clocks.
// It knows nothing of counters.
package redisconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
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

// Config says where Redis is.
type Config struct {
	URL string
	// Mode is "single", which is the default, "sentinel" or "cluster".
	Mode string
	// Authorities replace the system's for a rediss:// URL.
	Authorities *x509.CertPool
	// Timeout is how long a call may take before it counts as failed.
	Timeout time.Duration
	Logger  *slog.Logger
}

// ErrMode reports an unknown Config.Mode.
var ErrMode = errors.New(`the mode must be "single", "sentinel" or "cluster"`)

var errNotURL = errors.New(
	"not a URL of the form redis://user:password@host:6379/0; in a password, write / ? # & ; % as %2F %3F %23 %26 %3B %25")

func init() {
	// The client would log each failed dial; the breaker reports an outage once.
	logging.Disable()
}

// Open fails only for a wrong setting: it connects to nothing yet. It calls newShard once for each server
// that it learns of, and hands out what that returns.
func Open[S any](config Config, newShard func(*Server) *S) (*Deployment[S], error) {
	if !wellFormed(config.URL) {
		return nil, errNotURL
	}
	d := &Deployment[S]{config: config, newShard: newShard, nodes: map[string]*node[S]{}}
	switch config.Mode {
	case "", "single":
		return d, d.useOne(config.singleClient())
	case "sentinel":
		return d, d.useOne(config.sentinelClient())
	case "cluster":
		return d, d.useCluster()
	}
	return nil, fmt.Errorf("%w, not %q", ErrMode, config.Mode)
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

func (c *Config) singleClient() (*redis.Client, error) {
	options, err := redis.ParseURL(c.URL)
	if err == nil {
		err = c.trustAuthorities(options.TLSConfig)
	}
	if err != nil {
		return nil, err
	}
	return newClient(options, c.Timeout), nil
}

func newClient(options *redis.Options, timeout time.Duration) *redis.Client {
	// A call that may have run must never be sent again, whatever the URL asks for.
	options.MaxRetries = -1
	options.DialerRetries, options.DialTimeout = 1, dialTimeouts*timeout
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout = timeout, timeout
	// With one pool, the connections that a probe finds working are the ones that checks use.
	options.PipelinePoolSize = -1
	// Using the connections in turn keeps any from being closed as idle.
	options.PoolFIFO = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(options)
}

func (c *Config) sentinelClient() (*redis.Client, error) {
	options, err := redis.ParseFailoverURL(c.URL)
	switch {
	case err != nil:
		return nil, err
	case options.MasterName == "":
		return nil, errors.New("needs the name that Sentinel knows the master by, as in redis://host:26379?master_name=mymaster")
	case options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly:
		return nil, errors.New("every check writes, so replica_only, route_by_latency and route_randomly cannot be used")
	}
	if err := c.trustAuthorities(options.TLSConfig); err != nil {
		return nil, err
	}
	// As in newClient.
	options.MaxRetries, options.PipelinePoolSize, options.ContextTimeoutEnabled, options.PoolFIFO = -1, -1, true, true
	options.DialerRetries, options.DialTimeout = 1, dialTimeouts*c.Timeout
	options.ReadTimeout, options.WriteTimeout = c.Timeout, c.Timeout
	return redis.NewFailoverClient(options), nil
}

func (d *Deployment[S]) useOne(client *redis.Client, err error) error {
	if err == nil {
		only := d.addNode("", newServer(client, d.config.Logger))
		d.slots.Store(&slotMap[S]{ofSlot: []*S{only.shard}, masters: []*node[S]{only}, complete: true})
	}
	return err
}

func (d *Deployment[S]) useCluster() error {
	options, err := redis.ParseClusterURL(d.config.URL)
	if err != nil {
		return err
	}
	if parsed, _ := url.Parse(d.config.URL); strings.Trim(parsed.Path, "/0") != "" {
		return errors.New("a Cluster has only database 0")
	}
	if err := d.config.trustAuthorities(options.TLSConfig); err != nil {
		return err
	}
	d.sharded.Store(true)
	d.cluster, d.seeds, d.nodeOptions = true, options.Addrs, redis.Options{
		Username: options.Username, Password: options.Password, TLSConfig: options.TLSConfig,
		ClientName: options.ClientName, Protocol: options.Protocol,
	}
	d.slots.Store(&slotMap[S]{ofSlot: make([]*S, SlotCount)})
	for _, seed := range d.seeds {
		d.nodeAt(seed, nil)
	}
	return nil
}

func (c *Config) trustAuthorities(config *tls.Config) error {
	if c.Authorities == nil {
		return nil
	}
	if config == nil {
		return errors.New("must start with rediss:// when a CA file is set, or the connection would not use TLS")
	}
	config.RootCAs = c.Authorities
	return nil
}
