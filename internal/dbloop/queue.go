package dbloop

import (
	"context"
	"errors"
	"math"
	"slices"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// Batch is what one transaction saves.
type Batch struct {
	// Write must do no harm if it is committed twice, which happens when the reply to a commit is lost.
	Write func(tx *gorm.DB) error
	// Bytes is about how much memory the batch holds, for Offer.
	Bytes int
	// Events is added to Dropped if the batch is given up after MaxRefusals.
	Events uint64
}

// queue holds the batches that are not known to be saved, oldest first. Only a flush may call the methods
// below. It keeps an outage from filling memory by adding batches with either Offer or TakeAndSave.
type queue struct {
	batches []Batch
	bytes   int
	// refusals counts the failed tries of the first batch, outages aside.
	refusals int
}

// Offer queues all the batches if the queue then holds at most maxBytes, and otherwise none.
func (q *queue) Offer(maxBytes int, batches []Batch) (queued bool) {
	bytes := q.bytes
	for _, batch := range batches {
		bytes += batch.Bytes
	}
	if queued = bytes <= maxBytes; queued {
		q.batches, q.bytes = append(q.batches, batches...), bytes
	}
	return queued
}

// QueuedBytes is the memory that unsaved batches hold.
func (q *queue) QueuedBytes() int { return q.bytes }

// TakeAndSave calls take for new batches only once all earlier ones are saved. During an outage the data
// thus stays in the caller's buffer, which must have bounds of its own.
func (w *Writer) TakeAndSave(ctx context.Context, take func() []Batch) error {
	if err := w.Save(ctx); err != nil {
		return err
	}
	w.Offer(math.MaxInt, take())
	return w.Save(ctx)
}

// Save writes the queued batches in order. It stops at the first failure, and keeps the rest for its next call.
func (w *Writer) Save(ctx context.Context) (err error) {
	for len(w.batches) > 0 && err == nil {
		first := w.batches[0]
		if err = w.env.DB.Write(ctx, first.Write); err != nil {
			if !w.givesUpAfter(err) {
				return err
			}
			w.Drop(first.Events)
		}
		w.batches, w.bytes, w.refusals = slices.Delete(w.batches, 0, 1), w.bytes-first.Bytes, 0
	}
	return err
}

func (w *Writer) givesUpAfter(failure error) bool {
	if errors.Is(failure, database.ErrUnavailable) {
		return false
	}
	w.refusals++
	return w.refusals == w.buffer.MaxRefusals
}
