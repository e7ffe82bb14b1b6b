package usage

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
)

const (
	// maxQueuedBytes is how many bytes of blocks a node keeps for a database that is down.
	maxQueuedBytes = 256 << 20
	// blockOverhead is about what a block takes in memory besides its data.
	blockOverhead = 96
	// batchBlocks keeps a transaction short, however many tenants are active.
	batchBlocks = 500
)

func (s *Store) flush(ctx context.Context) error {
	s.enqueue(s.drain())
	return s.writer.Save(ctx)
}

// enqueue keeps the last eighth of the queue for summaries, so that in a long outage a tenant's totals
// are still kept after the detail by key no longer is.
func (s *Store) enqueue(h drained) {
	if !s.writer.Offer(s.maxQueued-s.maxQueued/8, s.batchesOf(slices.Concat(h.summaries, h.details))) {
		s.writer.Drop(uint64(max(h.checks, 0)))
		s.writer.Offer(s.maxQueued, s.batchesOf(h.summaries))
	}
}

func (s *Store) batchesOf(blocks []block) (batches []dbloop.Batch) {
	for part := range slices.Chunk(blocks, batchBlocks) {
		s.lastBatch++
		number := s.lastBatch
		batches = append(batches, dbloop.Batch{Bytes: sizeOf(part), Write: func(tx *gorm.DB) error { return s.writeOnce(tx, number, part) }})
	}
	return batches
}

func sizeOf(blocks []block) (size int) {
	for i := range blocks {
		size += cap(blocks[i].Data) + blockOverhead
	}
	return size
}

// writeOnce records the batch's number with its blocks. If a commit succeeds but its reply is lost, the
// next try finds the number there, and does not count the checks again.
func (s *Store) writeOnce(tx *gorm.DB, number int64, blocks []block) error {
	recorded := tx.Exec(`INSERT INTO usage_writers (id, last_batch, written_at) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET last_batch = excluded.last_batch, written_at = excluded.written_at
		WHERE usage_writers.last_batch < excluded.last_batch`, s.runID, number, s.now().Unix())
	if recorded.Error != nil || recorded.RowsAffected == 0 {
		return recorded.Error
	}
	blocks, err := database.WithoutDeletedTenants(tx, blocks, func(b block) string { return b.Key.TenantID })
	if err != nil {
		return err
	}
	return database.Insert(tx, "usage_blocks", blocks)
}
