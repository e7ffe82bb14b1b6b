// Driver works the Go client for the cases that all clients share. See sdk/README.md.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"github.com/headgate-quota/headgate/client"
)

type object = map[string]any

type command struct {
	Op, URL, Key, Tenant, Ticket, Framework string

	TimeoutMs int64  `json:"timeout_ms"`
	OnFailure string `json:"on_failure"`
	Local     struct {
		Limit    int
		PeriodMs int64 `json:"period_ms"`
	}
	Check         client.Check
	Checks        []client.Check
	Amounts       client.Amounts
	Failed, Throw bool
	SleepMs       int64 `json:"sleep_ms"`
	OwnKeys       bool  `json:"own_keys"`
}

func main() {
	commands, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var d driver
	for {
		var c command
		err := commands.Decode(&c)
		if err == nil {
			err = answers.Encode(answer(d.run(&c)))
		}
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
	}
}

func answer(result any, err error) object {
	if err == nil {
		return object{"result": result}
	}
	status := 0
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		status = problem.Status
	}
	return object{"error": object{"status": status, "message": err.Error()}}
}

type decisionJSON struct {
	client.Decision
	RetryAfterMs int64 `json:"retry_after_ms"`
	Failure      bool  `json:"failure"`
	Thrown       bool  `json:"thrown"`
}

func describe(d client.Decision, err error) (decisionJSON, error) {
	return decisionJSON{Decision: d, RetryAfterMs: d.RetryAfter.Milliseconds(), Failure: d.Failure != nil}, err
}
