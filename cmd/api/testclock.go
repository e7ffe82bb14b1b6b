//go:build testclock

package main

import (
	"fmt"
	"log"
	"os"
	"time"
)

// The browser tests move the server's clock, so that no day or month ends while they run.
// Only `make build-e2e` builds this file, so no setting can move the clock of a released binary.
func init() {
	shift, err := time.ParseDuration(os.Getenv("TEST_CLOCK_SHIFT"))
	if err != nil {
		log.Fatal("TEST_CLOCK_SHIFT: ", err)
	}
	testClock = func() time.Time { return time.Now().Add(shift) }
	fmt.Println("The clock is shifted by", shift)
}
