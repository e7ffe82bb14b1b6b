package billing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
)

type bookRow struct {
	TenantID                 string
	Counter                  []byte
	Owner, Rule, State       string
	ClosedAt, DueAt, Version int64
}

type bookKey struct {
	TenantID string
	Counter  []byte
}

// syncBooks adds to failed the changes that must be tried again. A dead shard holds up no other.
func (s *Service) syncBooks(ctx context.Context, batch []change, failed map[[16]byte]bool) error {
	batch = slices.DeleteFunc(slices.Clone(batch), func(c change) bool { return !c.What.hasBook })
	if len(batch) == 0 {
		return nil
	}
	books, err := s.booksOf(ctx, batch)
	if err != nil {
		return failAll(batch, failed, err)
	}
	syncs := make([]*limiter.BookSync, len(books))
	for i := range books {
		syncs[i] = books[i].toSync()
	}
	s.config.Books.SyncBooks(ctx, syncs)
	var rows []bookRow
	var statements []statementRow
	for i, synced := range syncs {
		if b := &books[i]; synced.Err != nil {
			failed[batch[i].ID], err = true, synced.Err
		} else if changed := b.take(&synced.Book, synced.At); len(changed) > 0 {
			b.State = encode(b.bookState)
			rows, statements = append(rows, b.bookRow), append(statements, changed...)
		}
	}
	return errors.Join(err, failAll(batch, failed, s.writeBooks(ctx, rows, statements)))
}

// booksOf returns a book for each change, which is blank if none is stored.
func (s *Service) booksOf(ctx context.Context, batch []change) ([]book, error) {
	books, keys, place := make([]book, len(batch)), make([]bookKey, len(batch)), make(map[[16]byte]int, len(batch))
	for i, c := range batch {
		keys[i], place[c.ID] = bookKey{c.TenantID, c.ID[:]}, i
		books[i].bookRow = bookRow{TenantID: c.TenantID, Counter: c.ID[:], Owner: c.What.owner, Rule: c.What.rule}
	}
	stored, err := database.Query(ctx, s.db, func(db *gorm.DB) ([]bookRow, error) { return database.Lookup[bookRow](db, "books", keys) })
	for _, row := range stored {
		b := &books[place[[16]byte(row.Counter)]]
		b.bookRow, err = row, errors.Join(err, json.Unmarshal([]byte(row.State), &b.bookState))
	}
	for i, c := range batch {
		if b := &books[i]; !c.What.guessed || b.Version == 0 {
			b.earlier, b.Calendar, b.Plan = b.Calendar, c.What.calendar, c.What.plan
		}
	}
	return books, err
}

func (b *book) toSync() *limiter.BookSync {
	asked := &limiter.BookSync{Sync: limiter.Sync{Owner: limiter.NewOwner(b.TenantID, b.Owner), ID: limiter.ID(b.Counter)}, Final: b.ClosedAt}
	asked.Book.Version = b.Version
	for _, c := range b.Cycles {
		asked.Book.Cycles = append(asked.Book.Cycles, c.CycleUse)
	}
	return asked
}

// writeBooks keeps whatever another node has stored that is newer. Nodes lock rows in one order, so they cannot deadlock.
func (s *Service) writeBooks(ctx context.Context, rows []bookRow, statements []statementRow) error {
	if len(rows) == 0 {
		return nil
	}
	slices.SortFunc(rows, func(a, b bookRow) int { return bytes.Compare(a.Counter, b.Counter) })
	slices.SortFunc(statements, func(a, b statementRow) int { return strings.Compare(a.ID, b.ID) })
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		books, err := database.WithoutDeletedTenants(tx, rows, func(r bookRow) string { return r.TenantID })
		if err != nil || len(books) == 0 {
			return err
		}
		kept := statements
		if len(books) < len(rows) {
			kept = slices.DeleteFunc(slices.Clone(kept), func(st statementRow) bool {
				return !slices.ContainsFunc(books, func(b bookRow) bool { return b.TenantID == st.TenantID })
			})
		}
		if err := queueNotices(tx, kept); err != nil {
			return err
		}
		newerBook := database.Upsert("tenant_id, counter", "excluded.version > books.version AND excluded.closed_at >= books.closed_at",
			"state", "closed_at", "due_at", "version")
		if err := database.Insert(tx, "books", books, newerBook); err != nil {
			return err
		}
		unlessFinal := database.Upsert("tenant_id, id", "NOT statements.final AND (excluded.final OR excluded.version > statements.version)",
			"plan", "used", "credits", "overage", "final", "version")
		return database.Insert(tx, "statements", kept, unlessFinal)
	})
}

// closeDue syncs the books that have a cycle to make final. Very many are due at one midnight, so it rests after each
// batch for as long as that took, which leaves the store and the database to the checks.
func (s *Service) closeDue(ctx context.Context) (err error) {
	for last := (bookRow{Counter: []byte{}}); ctx.Err() == nil; {
		started := time.Now()
		due, unread := s.dueAfter(ctx, &last)
		batch := make([]change, len(due))
		for i, row := range due {
			batch[i] = change{TenantID: row.TenantID, ID: [16]byte(row.Counter), What: account{owner: row.Owner, rule: row.Rule, hasBook: true, guessed: true}}
		}
		if err = cmp.Or(unread, s.syncBooks(ctx, batch, map[[16]byte]bool{}), err); len(due) < dbloop.BatchSize {
			break
		}
		last = due[len(due)-1]
		rest(ctx, time.Since(started))
	}
	return err
}

// Waiting counts the books, of all tenants, that have a cycle to make final.
func (s *Service) Waiting(db *gorm.DB) (dbloop.Waiting, error) {
	var due struct{ Count, Oldest int64 }
	err := s.dueBooks(db).Select("COUNT(*) AS count, COALESCE(MIN(due_at), 0) AS oldest").Scan(&due).Error
	return dbloop.Waiting{Count: due.Count, DueSince: time.UnixMicro(due.Oldest)}, err
}

func (s *Service) dueBooks(db *gorm.DB) *gorm.DB {
	return db.Table("books").Where("due_at > 0 AND due_at <= ?", s.config.Now().UnixMicro())
}

func (s *Service) dueAfter(ctx context.Context, last *bookRow) (due []bookRow, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		// The space after the bracket keeps GORM from taking a []byte for a list.
		return s.dueBooks(db).Select("tenant_id, counter, owner, rule, due_at").
			Where("(due_at, tenant_id, counter) > ( ?, ?, ?)", last.DueAt, last.TenantID, last.Counter).
			Order("due_at, tenant_id, counter").Limit(dbloop.BatchSize).Find(&due).Error
	})
	return due, err
}

func rest(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
