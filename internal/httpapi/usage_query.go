package httpapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/wire"
)

// byTime is the export of the series.
const byTime usage.Dimension = "time"

var usageDimensions = []usage.Dimension{usage.ByKey, usage.ByOwner, usage.ByPlan, usage.ByRule}

func (q *query) usage(now time.Time) usage.Query {
	from, to := q.span(now)
	step, err := wire.ParseDuration(cmp.Or(q.text("step"), "1s"))
	if err != nil || step <= 0 || time.Duration(step) > 24*time.Hour {
		q.fail("step must be a duration of up to a day, such as 1m, 1h or 1d")
	}
	return usage.Query{Filter: q.usageFilter(), From: from, To: to, Now: now, MinStep: time.Duration(step)}
}

func (q *query) usageRanking(dimensions ...usage.Dimension) usage.Ranking {
	return usage.Ranking{
		By:    readChoice(q, "by", dimensions...),
		Order: readChoice(q, "sort", usage.MostChecks, usage.MostRejected, usage.MostSkipped),
	}
}

// readChoice takes the first choice as the default.
func readChoice[T ~string](q *query, name string, choices ...T) T {
	chosen := cmp.Or(T(q.text(name)), choices[0])
	if !slices.Contains(choices, chosen) {
		names := make([]string, len(choices))
		for i, choice := range choices {
			names[i] = string(choice)
		}
		q.fail("%s must be one of %s", name, strings.Join(names, ", "))
	}
	return chosen
}
