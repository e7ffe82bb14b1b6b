package usage

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"gorm.io/gorm"
)

const (
	// backlogRoom is how many bytes of blocks a node keeps for a database that is down.
	backlogRoom = 256 << 20
	// blockOverhead is about what a block takes in memory besides its data.
	blockOverhead = 96
	// batchBlocks keeps a transaction short, however many tenants are active.
	batchBlocks = 500
	// insertRows keeps a statement short: SQLite's driver binds parameters in quadratic time.
	insertRows = 50
)

// backlog is the batches that are not known to be stored. One goroutine at a time uses it.
type backlog struct {
	// writer names this run of the node, whose batches are numbered from 1 and stored in order.
	writer     string
	lastNumber int64
	batches    []batch
	size, room int
	dropped    atomic.Uint64
}

type batch struct {
	number int64
	blocks []block
}

func sizeOf(blocks []block) (size int) {
	for i := range blocks {
		size += cap(blocks[i].data) + blockOverhead
	}
	return size
}

// add keeps the last eighth of the room for summaries, so that totals outlast the detail by key.
func (b *backlog) add(h harvest) {
	blocks := slices.Concat(h.summaries, h.details)
	if b.size+sizeOf(blocks) > b.room-b.room/8 {
		b.dropped.Add(uint64(h.checks))
		blocks = h.summaries
	}
	if b.size+sizeOf(blocks) > b.room {
		return
	}
	b.size += sizeOf(blocks)
	for part := range slices.Chunk(blocks, batchBlocks) {
		b.lastNumber++
		b.batches = append(b.batches, batch{b.lastNumber, part})
	}
}

func (b *backlog) removeFirst() {
	b.size -= sizeOf(b.batches[0].blocks)
	b.batches = slices.Delete(b.batches, 0, 1)
}

func (s *Store) flush(ctx context.Context) error {
	before := s.Dropped()
	s.backlog.add(s.drain())
	if dropped := s.Dropped() - before; dropped > 0 {
		s.logger.Warn("there is no room for more usage until the database takes some", "checks", dropped)
	}
	for len(s.backlog.batches) > 0 {
		if err := s.store(ctx, s.backlog.batches[0]); err != nil {
			return err
		}
		s.backlog.removeFirst()
	}
	return nil
}

// store does nothing for a batch that was stored before, as it was if only the commit's reply got lost.
func (s *Store) store(ctx context.Context, b batch) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		claim := tx.Exec(`INSERT INTO usage_writers (id, last_batch, written_at) VALUES (?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET last_batch = excluded.last_batch, written_at = excluded.written_at
			WHERE usage_writers.last_batch < excluded.last_batch`, s.backlog.writer, b.number, s.now().Unix())
		if claim.Error != nil || claim.RowsAffected == 0 {
			return claim.Error
		}
		blocks, err := withoutDeletedTenants(tx, b.blocks)
		if err != nil {
			return err
		}
		return insertBlocks(tx, blocks)
	})
}

func withoutDeletedTenants(tx *gorm.DB, blocks []block) ([]block, error) {
	var named, living []string
	for i := range blocks {
		named = append(named, blocks[i].TenantID)
	}
	slices.Sort(named)
	err := tx.Table("tenants").Where("id IN ?", slices.Compact(named)).Pluck("id", &living).Error
	return slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return !slices.Contains(living, b.TenantID) }), err
}

func insertBlocks(tx *gorm.DB, blocks []block) error {
	rows := make([][]any, len(blocks))
	for i, b := range blocks {
		rows[i] = []any{b.TenantID, b.Width, 0, b.Shard, b.StartsAt, b.data}
	}
	return insert(tx, "usage_blocks (tenant_id, width, rolled, shard, starts_at, data)", rows, "")
}

func insert(tx *gorm.DB, into string, rows [][]any, onConflict string) error {
	for part := range slices.Chunk(rows, insertRows) {
		row := ",(?" + strings.Repeat(",?", len(part[0])-1) + ")"
		statement := "INSERT INTO " + into + " VALUES " + strings.Repeat(row, len(part))[1:] + onConflict
		if err := tx.Exec(statement, slices.Concat(part...)...).Error; err != nil {
			return err
		}
	}
	return nil
}
