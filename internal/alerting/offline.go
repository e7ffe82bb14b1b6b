package alerting

import "time"

// Settings gives the alert that the fields would make, with its defaults filled in. It needs no server, and so does
// not check that the key, plan, rule and channels exist.
func (f *Fields) Settings(now time.Time) (Settings, error) { return f.onto(Settings{}, now) }
