package database

import (
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Expiry validates the expires_at of a credential, such as a "key", and returns it as it is stored. Nil is never.
func Expiry(at wire.Optional[time.Time], now time.Time, credential string) (*time.Time, error) {
	const lastYear = 9999
	switch {
	case !at.Set:
		return nil, nil
	case !at.Value.After(now) || at.Value.UTC().Year() > lastYear:
		return nil, fault.At("/expires_at", "expires_at must be in the future, and before the year 10000; to end a %s now, revoke it", credential)
	}
	return new(Time(at.Value)), nil
}
