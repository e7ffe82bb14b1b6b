package dbloop

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var errRefused = errors.New("refused")

// rig is an Env on a real database. Its log may be read only while no loop runs.
type rig struct {
	Env
	t   *testing.T
	log strings.Builder
}

func onSQLite(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, dbtest.SQLite(t))
}

func newRig(t *testing.T, db *database.DB) *rig {
	r := &rig{t: t}
	r.Env = Env{DB: db, Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
	return r
}

func (r *rig) logged(text string) int { return strings.Count(r.log.String(), text) }

// saved lists the names of the batches that were committed, in the order of their commits.
func (r *rig) saved() (names []string) {
	require.NoError(r.t, r.DB.Read(r.t.Context(), func(db *gorm.DB) error {
		return db.Table("settings").Order("value").Pluck("name", &names).Error
	}))
	return names
}

// batch has 10 bytes and 3 events, and is refused so many times before it commits.
func batch(name string, refusals int) Batch {
	return Batch{Bytes: 10, Events: 3, Write: func(tx *gorm.DB) error {
		err := tx.Exec("INSERT INTO settings (name, value) SELECT ?, CAST(COUNT(*) AS TEXT) FROM settings", name).Error
		if refusals--; refusals >= 0 {
			return errRefused
		}
		return err
	}}
}
