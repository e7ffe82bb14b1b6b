package limiter

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// ErrRedisMode reports a RedisConfig.Mode that this build cannot serve.
var ErrRedisMode = errors.New(`the only mode supported is "single"`)

func init() {
	// The client would log each failed dial; the breaker reports an outage once.
	logging.Disable()
}

func connect(address, mode string, timeout time.Duration) (*redis.Client, error) {
	if mode != "" && mode != "single" {
		return nil, fmt.Errorf("%w, not %q", ErrRedisMode, mode)
	}
	options, err := redis.ParseURL(address)
	if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
		return nil, errors.New("not a URL of the form redis://user:password@host:6379/0")
	}
	if err != nil {
		return nil, err
	}
	// A call that may have run must never be sent again, whatever the URL asks for.
	options.MaxRetries = -1
	options.DialerRetries = 1
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout = timeout, timeout
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(options), nil
}
