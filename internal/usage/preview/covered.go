package preview

import (
	"cmp"
	"slices"
	"sort"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// deleteWithinGaps deletes the blocks that a gap of their own plan, or of every plan, covers. A tenant can have
// thousands of gaps, too many for a statement each, so blocks and gaps are matched here.
func deleteWithinGaps(tx *gorm.DB, tenantID string) error {
	var gapRows []row
	if err := database.OfTenant(tx, table, tenantID).Not(isBlock).Where("starts_at > 0").Find(&gapRows).Error; err != nil || len(gapRows) == 0 {
		return err
	}
	gaps, span := gapsByPlan(gapRows)
	blocks := database.OfTenant(tx, table, tenantID).Where(isBlock).Where("ends_at BETWEEN ? AND ?", span.from, span.to)
	var block row
	var covered []string
	err := database.EachRow(blocks.Select("id, plan, starts_at, ends_at"), []any{&block.ID, &block.Plan, &block.StartsAt, &block.EndsAt}, func() error {
		if gaps[block.Plan].cover(block.interval()) || gaps[everyPlan].cover(block.interval()) {
			covered = append(covered, block.ID)
		}
		return nil
	})
	if err != nil || len(covered) == 0 {
		return err
	}
	return database.OfTenant(tx, table, tenantID).Where(database.AnyOf(tx, "id", covered)).Delete(nil).Error
}

// gapsByPlan also returns the time from the start of the first gap to the end of the last.
func gapsByPlan(rows []row) (byPlan map[string]outerGaps, span interval) {
	byPlan, span = map[string]outerGaps{}, rows[0].interval()
	for i := range rows {
		gap := rows[i].interval()
		byPlan[rows[i].Plan], span = append(byPlan[rows[i].Plan], gap), interval{min(span.from, gap.from), max(span.to, gap.to)}
	}
	for plan, gaps := range byPlan {
		byPlan[plan] = outermost(gaps)
	}
	return byPlan, span
}

// outerGaps leave out each gap that lies within an earlier one, so they are in order of both their starts and their ends.
type outerGaps []interval

func outermost(gaps []interval) (outer outerGaps) {
	for _, gap := range slices.SortedFunc(slices.Values(gaps), func(a, b interval) int { return cmp.Compare(a.from, b.from) }) {
		if !outer.cover(gap) {
			outer = append(outer, gap)
		}
	}
	return outer
}

func (gaps outerGaps) cover(inner interval) bool {
	begun := sort.Search(len(gaps), func(i int) bool { return gaps[i].from > inner.from })
	return begun > 0 && gaps[begun-1].to >= inner.to
}
