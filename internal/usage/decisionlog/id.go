package decisionlog

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"time"
)

// A row's id starts with its time, so that the primary key orders, selects and expires rows by time.

const (
	timeDigits = 16
	// afterAll sorts after every id.
	afterAll = "g"
)

// firstID sorts before the ids of a time and after those of any earlier time.
func firstID(at time.Time) string { return fmt.Sprintf("%0*x", timeDigits, max(at.UnixMicro(), 0)) }

// idAfter sorts after the ids of a time and before those of any later time.
func idAfter(at time.Time) string { return firstID(at.Add(time.Microsecond)) }

func timeOf(id string) time.Time {
	micros, _ := strconv.ParseInt(id[:timeDigits], 16, 64) // firstID wrote it
	return time.UnixMicro(micros).UTC()
}

// randomSuffix keeps the ids of different nodes apart.
func randomSuffix() string { return fmt.Sprintf("%x", rand.Text()[:8]) }

// oldestID is the first id that the retention still covers.
func (s *Store) oldestID() string {
	if s.retention == 0 {
		return afterAll
	}
	return firstID(s.now().Add(-s.retention))
}
