package main

// target bounds a figure of one contender, divided by the same figure of another.
type target struct {
	metric      metric
	of, against string
	relation    relation
	bound       float64
}

// alone in place of the other contender bounds the figure itself.
const alone = ""

type relation string

const (
	atLeast relation = "at least"
	atMost  relation = "at most"
	under   relation = "under"
)

// value returns the figure that the target bounds, if it was measured.
func (t target) value(results map[string]figures) (float64, bool) {
	value, ok := results[t.of][t.metric]
	if !ok || t.against == alone {
		return value, ok
	}
	other, ok := results[t.against][t.metric]
	return value / other, ok
}

func (t target) metBy(value float64) bool {
	switch t.relation {
	case atLeast:
		return value >= t.bound
	case atMost:
		return value <= t.bound
	default:
		return value < t.bound
	}
}
