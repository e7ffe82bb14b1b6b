package dbloop

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	closeTimeout       = 10 * time.Second
	dropReportInterval = 10 * time.Second
)

// Buffer describes something that checks fill in memory, and how to save it.
type Buffer struct {
	// What names the contents in the log, such as "usage counts".
	What     string
	Interval time.Duration
	// Flushes happen a whole number of intervals after AlignTo. The default is the time of Start.
	AlignTo time.Time
	// Flush saves the contents, and keeps for its next call whatever it could not save. Close calls
	// LastFlush in its place, if that is set.
	Flush, LastFlush func(context.Context) error
	// MaxRefusals is how often a database that is up may refuse a Batch before it is dropped. Zero is no limit.
	MaxRefusals int
}

// Writer flushes one Buffer at an interval, one flush at a time, and once more at Close.
type Writer struct {
	*Group
	buffer        Buffer
	dropped       atomic.Uint64
	droppedLogged uint64

	// flushing guards the queue, and whatever else only flushes use. No check takes it.
	flushing sync.Mutex
	queue
}

// NewWriter returns a writer that flushes only when asked to, until Start.
func NewWriter(env Env, buffer Buffer) *Writer {
	if buffer.LastFlush == nil {
		buffer.LastFlush = buffer.Flush
	}
	return &Writer{Group: NewGroup(env), buffer: buffer}
}

// Start begins the flushes.
func (w *Writer) Start() {
	flush, interval, origin := w.env.Logged("saving "+w.buffer.What, w.Flush), w.env.Interval(w.buffer.Interval), w.buffer.AlignTo
	if origin.IsZero() {
		origin = time.Now()
	}
	w.Go(func(ctx context.Context) {
		for {
			select {
			case <-time.After(interval - time.Since(origin)%interval):
				flush(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	w.Group.Group.Every(dropReportInterval, func(context.Context) { w.logDrops() })
}

// Flush flushes now, for a reader who wants to see the checks that this node has just answered.
func (w *Writer) Flush(ctx context.Context) error { return w.FlushWith(ctx, w.buffer.Flush) }

// FlushWith runs some other flush, such as that of one tenant, once no flush is under way.
func (w *Writer) FlushWith(ctx context.Context, flush func(context.Context) error) error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	return flush(ctx)
}

// Drop counts events for which there was no room. It takes no lock, so a check may call it.
func (w *Writer) Drop(events uint64) { w.dropped.Add(events) }

// Dropped is how many events have been dropped since the node started.
func (w *Writer) Dropped() uint64 { return w.dropped.Load() }

func (w *Writer) logDrops() {
	if total := w.Dropped(); total > w.droppedLogged {
		w.env.Logger.Warn("some "+w.buffer.What+" could not be kept", "dropped", total-w.droppedLogged)
		w.droppedLogged = total
	}
}

// Close stops the group's loops and flushes a last time. It only logs a failure, so that a node can stop
// cleanly while the database is down.
func (w *Writer) Close() error {
	w.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := w.FlushWith(ctx, w.buffer.LastFlush)
	if err != nil {
		// The first try may have met a stale connection, or a tenant in the middle of its deletion.
		err = w.FlushWith(ctx, w.buffer.LastFlush)
	}
	if err != nil {
		w.env.Logger.Error("the last "+w.buffer.What+" could not be saved before stopping", "error", err)
	}
	w.logDrops()
	return nil
}
