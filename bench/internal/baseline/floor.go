package baseline

import (
	"context"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

// floor limits nothing. Its fixed verdicts make an answer of the size of a real one, so what it
// measures is the cost of HTTP and JSON.
func floor(traffic work.Work) judge {
	var verdicts []work.Verdict
	for _, subject := range work.Subjects {
		verdicts = append(verdicts, work.Verdict{
			Name: work.RuleName(subject), Allowed: !traffic.Flood,
			Limit: traffic.Burst(), Remaining: traffic.Burst() - 1, ResetMS: work.Refill.Milliseconds(),
		})
	}
	return func(context.Context, check) ([]work.Verdict, error) { return verdicts, nil }
}
