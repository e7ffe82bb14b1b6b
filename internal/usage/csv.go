package usage

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

var figureColumns = []string{
	"checks", "allowed", "rejected", "rate_limited", "cost_exceeds_limit", "denied", "store_unavailable",
	"would_reject", "skipped", "degraded", "cost",
}

func (c *Counts) figures() []int64 {
	return []int64{
		c.Checks, c.Allowed, c.Rejected, c.RejectedBy.RateLimited, c.RejectedBy.CostExceedsLimit, c.RejectedBy.Denied,
		c.RejectedBy.StoreUnavailable, c.WouldReject, c.Skipped, c.Degraded, c.Cost,
	}
}

type csvRow struct {
	from, to time.Time
	names    []string
	*Counts
}

// WriteCSV writes a row for each point.
func (r *Report) WriteCSV(w io.Writer) error {
	rows := make([]csvRow, len(r.Series))
	for i := range r.Series {
		point := &r.Series[i]
		rows[i] = csvRow{from: point.At, to: point.At.Add(time.Duration(r.Step)), Counts: &point.Counts}
	}
	return writeCSV(w, nil, rows)
}

// WriteCSV writes a row for each group. It takes the dimension that b was grouped by.
func (b *Breakdown) WriteCSV(w io.Writer, by Dimension) error {
	columns := []string{string(by)}
	if by == ByRule {
		columns = append(columns, string(ByPlan))
	}
	rows := make([]csvRow, len(b.Items))
	for i := range b.Items {
		group := &b.Items[i]
		rows[i] = csvRow{from: b.From, to: b.To, names: []string{group.Name, group.Plan}[:len(columns)], Counts: &group.Counts}
	}
	return writeCSV(w, columns, rows)
}

func writeCSV(w io.Writer, nameColumns []string, rows []csvRow) error {
	units := unitColumns(rows)
	header := slices.Concat([]string{"from", "to"}, nameColumns, figureColumns)
	for _, unit := range units {
		header = append(header, "units."+unit)
	}
	file := csv.NewWriter(w)
	err := file.Write(header)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = file.Write(rows[i].cells(units))
	}
	file.Flush()
	return cmp.Or(err, file.Error())
}

// unitColumns lists at most maxUnits units. If the rows have more, a last column "(other)" sums the rest.
func unitColumns(rows []csvRow) []string {
	seen := map[string]int64{}
	for _, row := range rows {
		maps.Copy(seen, row.Units)
	}
	_, overflows := seen[otherUnits]
	delete(seen, otherUnits)
	units := slices.Sorted(maps.Keys(seen))
	if overflows || len(units) > maxUnits {
		return append(units[:min(len(units), maxUnits)], otherUnits)
	}
	return units
}

func (r csvRow) cells(units []string) []string {
	cells := []string{r.from.Format(time.RFC3339), r.to.Format(time.RFC3339)}
	for _, name := range r.names {
		cells = append(cells, wire.Cell(name))
	}
	amounts := make([]int64, len(units))
	for unit, amount := range r.Units {
		column := slices.Index(units, unit)
		if column < 0 {
			column = len(units) - 1
		}
		amounts[column] = cappedSum(amounts[column], amount)
	}
	for _, figure := range slices.Concat(r.figures(), amounts) {
		cells = append(cells, strconv.FormatInt(figure, 10))
	}
	return cells
}
