//go:build testclock

package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"sync/atomic"
	"time"
)

// The browser tests move the server's clock, so that no day or month ends while they run.
// Only `make build-e2e` builds this file, so no setting can move the clock of a released binary.
func init() {
	var shift atomic.Int64
	set := func(text string) {
		by, err := time.ParseDuration(text)
		if err != nil {
			log.Fatal("the shift of the clock: ", err)
		}
		shift.Store(int64(by))
		fmt.Println("The clock is shifted by", by)
	}
	set(os.Getenv("TEST_CLOCK_SHIFT"))
	testClock = func() time.Time { return time.Now().Add(time.Duration(shift.Load())) }
	// Each line of standard input is another shift.
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			set(lines.Text())
		}
	}()
}
