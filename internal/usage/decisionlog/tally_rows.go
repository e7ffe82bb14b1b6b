package decisionlog

import (
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"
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

// read holds one row at a time, however long the span.
func (s tallySums) read(query *gorm.DB) error {
	rows, err := query.Select("plan, rule, tally").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key tallyKey
		var text []byte
		if err := rows.Scan(&key.plan, &key.rule, &text); err != nil {
			return err
		}
		if err := s.add(key, text); err != nil {
			return err
		}
	}
	return rows.Err()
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
