package decisionlog

import (
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// maxSumSize is how many subjects of one rule a sum may hold before it is pruned.
const maxSumSize = 100 * MaxSubjects

type tallyRow struct {
	TenantID, ID string
	Seconds      int64
	Plan, Rule   string
	Tally        string
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

func newTallyID(key tallyKey) string { return firstID(time.Unix(key.start, 0)) + randomSuffix() }

func newTallyRow(tenantID, id string, key tallyKey, length time.Duration, t *tally) tallyRow {
	return tallyRow{TenantID: tenantID, ID: id, Seconds: seconds(length), Plan: key.plan, Rule: key.rule, Tally: encode(t)}
}

// tallySums adds up rows by plan and rule.
type tallySums map[tallyKey]*tally

func (s tallySums) read(query *gorm.DB) error {
	var key tallyKey
	var text []byte
	return database.EachRow(query.Select("plan, rule, tally"), []any{&key.plan, &key.rule, &text}, func() error { return s.add(key, text) })
}

func (s tallySums) add(key tallyKey, text []byte) error {
	var stored tally
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if s[key] == nil {
		s[key] = &tally{}
	}
	if len(s[key].Entries) > maxSumSize {
		s[key].prune()
	}
	s[key].add(&stored)
	return nil
}
