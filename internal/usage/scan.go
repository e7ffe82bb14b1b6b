package usage

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// selection is some of a tenant's blocks, and the entries wanted from them.
type selection struct {
	tenantID string
	shards   []int
	ranges   []blockRange
	filter   Filter
}

// visitor is given each entry of some blocks. It must copy what it keeps of the source and the lines.
type visitor func(startsAt int64, from source, counted lines)

// scan is read in the share of the database that reports have.
func (s *Store) scan(ctx context.Context, wanted selection, visit visitor) error {
	return s.db.Report(ctx, wanted.tenantID, func(db *gorm.DB) error { return wanted.read(db, visit) })
}

// read visits the entries that match the filter's key, owner and plan. It reads them in one statement, so that a
// roll-up at the same moment neither hides nor doubles any.
func (wanted *selection) read(db *gorm.DB, visit visitor) error {
	if len(wanted.ranges) == 0 {
		return nil
	}
	query := union("SELECT starts_at, data FROM usage_blocks WHERE tenant_id = @tenant AND ", wanted.shards, wanted.ranges)
	matches := wanted.filter.matcher()
	return eachEntry(db.Raw(query, sql.Named("tenant", wanted.tenantID)), func(startsAt int64, from source, counted lines) {
		if matches(from) {
			visit(startsAt, from, counted)
		}
	})
}

// eachEntry runs a statement that returns a label, such as starts_at, and data. It holds one block in memory at a time.
func eachEntry[Label any](statement *gorm.DB, visit func(Label, source, lines)) error {
	var label Label
	var data sql.RawBytes
	return database.EachRow(statement, []any{&label, &data}, func() error {
		return readBlock(data, func(from source, counted lines) { visit(label, from, counted) })
	})
}

// union repeats a query once for each range. The query must end in WHERE or AND, since the range's condition is appended.
func union(query string, shards []int, ranges []blockRange) string {
	parts := make([]string, len(ranges))
	for i, s := range ranges {
		parts[i] = query + s.condition(shards)
	}
	return strings.Join(parts, " UNION ALL ")
}

// condition gives every column of the indexes its values, so that either database seeks and never scans.
func (s blockRange) condition(shards []int) string {
	rolled := "0, 1"
	if s.unrolled {
		rolled = "0"
	}
	return fmt.Sprintf("width = %d AND rolled IN (%s) AND shard IN (%s) AND starts_at >= %d AND starts_at < %d",
		s.width, rolled, listOf(shards), s.from, s.to)
}

func listOf(shards []int) string {
	numbers := make([]string, len(shards))
	for i, shard := range shards {
		numbers[i] = strconv.Itoa(shard)
	}
	return strings.Join(numbers, ", ")
}
