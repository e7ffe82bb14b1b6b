package operator

import (
	"context"
	"os"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	reportInterval = 5 * time.Second
	// A node that has missed three reports is shown as silent, and an hour later it is forgotten.
	silentAfter = 3 * reportInterval
	forgetAfter = time.Hour
	// noticeableDelay is more than a healthy run of any loop takes.
	noticeableDelay = 2 * time.Second
	leaveTimeout    = time.Second
)

// Node is what one node last said of itself.
type Node struct {
	// It is new at each start.
	ID         string    `json:"id" validate:"required"`
	Host       string    `json:"host" validate:"required"`
	Version    string    `json:"version" validate:"required"`
	StartedAt  time.Time `json:"started_at" validate:"required" format:"date-time"`
	ReportedAt time.Time `json:"reported_at" validate:"required" format:"date-time"`
	// It has not reported for 15 s: it was killed, or cannot reach the database.
	Silent bool `json:"silent" validate:"required"`
	// Whether Redis answers this node. True if the counters are in the process.
	ReachesCounters bool `json:"reaches_counters" validate:"required"`
	// Its background work that has been failing, or running, for 2 s or more.
	Behind []dbloop.Delay `json:"behind" validate:"required"`
	// The decisions that each listener could not keep, since the start.
	Dropped map[string]uint64 `json:"dropped" validate:"required"`
} // @name Node

// Self is what a node reports from.
type Self struct {
	Version  string
	Counters limiter.Store
	Dropped  map[string]func() uint64
}

type nodeRow struct {
	ID         string
	ReportedAt time.Time
	Report     Node `gorm:"serializer:json"`
}

func (nodeRow) TableName() string { return "nodes" }

// Nodes writes this node's reports, and reads those of all.
type Nodes struct {
	env   dbloop.Env
	self  Self
	fixed Node
	loops *dbloop.Group
}

// Report starts reporting, until Close.
func Report(env dbloop.Env, self Self) *Nodes {
	host, _ := os.Hostname() // a node without a name is still listed
	fixed := Node{ID: secret.NewID("nod"), Host: host, Version: self.Version, StartedAt: database.Time(env.Now())}
	n := &Nodes{env: env, self: self, fixed: fixed, loops: dbloop.NewGroup(env)}
	n.loops.NowAndEvery(reportInterval, "reporting this node's status", n.report)
	return n
}

// Close takes this node off the list. If that fails, it is shown as silent for a while.
func (n *Nodes) Close() error {
	n.loops.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = n.env.DB.Write(ctx, func(tx *gorm.DB) error { return tx.Delete(&nodeRow{ID: n.fixed.ID}).Error })
	return nil
}

func (n *Nodes) own() Node {
	node := n.fixed
	node.ReportedAt, node.ReachesCounters = database.Time(n.env.Now()), n.self.Counters.Healthy()
	node.Behind, node.Dropped = n.env.Progress.BehindBy(noticeableDelay), map[string]uint64{}
	for listener, count := range n.self.Dropped {
		node.Dropped[listener] = count()
	}
	return node
}

func (n *Nodes) report(ctx context.Context) error {
	node := n.own()
	return n.env.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tx.Where("reported_at < ?", node.ReportedAt.Add(-forgetAfter)).Delete(&nodeRow{}).Error; err != nil {
			return err
		}
		return tx.Clauses(database.Upsert("id", "", "reported_at", "report")).Create(&nodeRow{ID: node.ID, ReportedAt: node.ReportedAt, Report: node}).Error
	})
}

// others lists the other nodes, the longest running first.
func (n *Nodes) others(db *gorm.DB) ([]Node, error) {
	var rows []nodeRow
	err := db.Where("id <> ?", n.fixed.ID).Order("id").Find(&rows).Error
	nodes := make([]Node, len(rows))
	for i, row := range rows {
		nodes[i] = row.Report
		nodes[i].Silent = n.env.Now().Sub(row.ReportedAt) > silentAfter
	}
	return nodes, err
}
