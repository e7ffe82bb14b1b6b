package operator

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
)

// Status is how the deployment is doing.
type Status struct {
	// The one that answers comes first. While the database is down, it is the only one.
	Nodes    []Node      `json:"nodes" validate:"required"`
	Database StoreStatus `json:"database" validate:"required"`
	Counters StoreStatus `json:"counters" validate:"required"`
	// How many nodes count in Redis. It includes those of releases that do not report, and so are missing from nodes.
	CountingNodes int64 `json:"counting_nodes,omitzero" format:"int64"`
	// Work that any node may do. It is empty while the database is down.
	Backlog []Backlog `json:"backlog" validate:"required"`
} // @name OperatorStatus

// StoreStatus is a store as the node that answers sees it.
type StoreStatus struct {
	Kind string `json:"kind" validate:"required" enums:"sqlite,postgres,memory,redis"`
	// For Redis.
	Mode string `json:"mode,omitzero" enums:"single,sentinel,cluster"`
	Up   bool   `json:"up" validate:"required"`
} // @name StoreStatus

// Backlog is work that is due and not done.
type Backlog struct {
	Doing   string `json:"doing" validate:"required" example:"sending notices"`
	Waiting int64  `json:"waiting" validate:"required" format:"int64"`
	// How long the oldest of it has been due.
	BehindMs int64 `json:"behind_ms" validate:"required" format:"int64"`
} // @name Backlog

// Queue measures one kind of work that waits in the database.
type Queue func(*gorm.DB) (dbloop.Waiting, error)

// Status answers with the database down too, which is when it is needed most.
func (s *Service) Status(ctx context.Context) (Status, error) {
	own := s.Nodes.own()
	status := Status{Nodes: []Node{own}, Counters: StoreStatus{Kind: "memory", Up: own.ReachesCounters}}
	if s.CountingNodes != nil {
		status.Counters.Kind, status.Counters.Mode, status.CountingNodes = "redis", s.RedisMode, s.CountingNodes()
	}
	err := s.DB.Read(ctx, func(db *gorm.DB) error {
		others, err := s.Nodes.others(db)
		if err == nil {
			status.Nodes = append(status.Nodes, others...)
			status.Backlog, err = s.backlog(db)
		}
		return err
	})
	status.Database = StoreStatus{Kind: s.DB.Kind(), Up: err == nil && s.DB.Healthy()}
	if errors.Is(err, database.ErrUnavailable) {
		return status, nil
	}
	return status, err
}

func (s *Service) backlog(db *gorm.DB) (all []Backlog, err error) {
	for _, doing := range slices.Sorted(maps.Keys(s.Queues)) {
		waiting, err := s.Queues[doing](db)
		if err != nil {
			return nil, err
		}
		backlog := Backlog{Doing: doing, Waiting: waiting.Count}
		if waiting.Count > 0 {
			backlog.BehindMs = s.Now().Sub(waiting.DueSince).Milliseconds()
		}
		all = append(all, backlog)
	}
	return all, nil
}
