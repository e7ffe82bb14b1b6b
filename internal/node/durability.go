package node

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
)

const (
	countersFile = "counters"
	// saveInterval leaves as long again for the save itself, within the 10 s that a crash may lose.
	saveInterval = 5 * time.Second
)

// MemorySettings are embedded in Settings.
type MemorySettings struct {
	MaxCounters int `default:"2000000" help:"Most counters and tickets kept in process, without Redis. Past it, the shortest-lived are dropped."`
}

func (n *Node) openMemory() (*memstore.Store, error) {
	if n.config.MaxCounters < 1 {
		return nil, wrong("MAX_COUNTERS", fmt.Errorf("must be at least 1, not %d", n.config.MaxCounters))
	}
	path := filepath.Join(n.config.DataDir, countersFile)
	memory := memstore.New(memstore.Config{
		Now: n.config.Now, MaxEntries: n.config.MaxCounters, Logger: n.config.Logger.With("setting", "HEADGATE_MAX_COUNTERS"),
	})
	if err := memory.Load(path); err != nil {
		_ = memory.Close() // it cannot fail
		return nil, wrong("DATA_DIR", fmt.Errorf("cannot load %s: %w; %s, or move it away to start with every counter at zero", path, err, remedy(err)))
	}
	n.keepSaving(memory, path)
	return memory, nil
}

func remedy(loadFailure error) string {
	switch {
	case errors.Is(loadFailure, memstore.ErrLaterFile):
		return "run that version"
	case errors.Is(loadFailure, memstore.ErrDamagedFile):
		return "restore it from a backup"
	}
	return "make it readable"
}

func (n *Node) keepSaving(memory *memstore.Store, path string) {
	saver, failing := background.NewGroup(), false
	saver.Every(saveInterval, func(context.Context) {
		err := memory.Save(path)
		switch {
		case err != nil && !failing:
			n.config.Logger.Error("counters are not being saved; trying again", "setting", "HEADGATE_DATA_DIR", "error", err)
		case err == nil && failing:
			n.config.Logger.Info("counters are being saved again")
		}
		failing = err != nil
	})
	n.onClose(func() error {
		saver.Stop()
		if err := memory.Save(path); err != nil {
			return wrong("DATA_DIR", fmt.Errorf("the last changes to counters were not saved: %w", err))
		}
		return nil
	})
}
