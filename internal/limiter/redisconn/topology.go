package redisconn

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// nodesPerRefresh keeps frozen nodes from holding up the probes for long.
	nodesPerRefresh = 3
	// forgetNodeAfter outlasts any call to a node that has left the Cluster.
	forgetNodeAfter = time.Minute
)

var errSlotsUnserved = errors.New("some of the Cluster's slots have no master")

// Deployment knows which server has which slot. Outside a Cluster there is one server. S is whatever
// its user keeps for each server.
type Deployment[S any] struct {
	cluster     bool
	sharded     atomic.Bool
	config      Config
	newShard    func(*Server) *S
	nodeOptions redis.Options
	seeds       []string

	slots atomic.Pointer[slotMap[S]]
	stale atomic.Bool
	// complained keeps a map that cannot be read to one log line.
	complained bool

	mu    sync.Mutex
	nodes map[string]*node[S]
}

// slotMap is replaced whole and never changed.
type slotMap[S any] struct {
	ofSlot   []*S
	masters  []*node[S]
	complete bool
}

// node is a master, or a replica or seed that may be asked for the map.
type node[S any] struct {
	*Server
	shard *S
	// named is when the Cluster last mentioned the node. The deployment's lock guards it.
	named time.Time
}

// At returns the master of a slot, or nil if none is known.
func (d *Deployment[S]) At(slot int) *S {
	ofSlot := d.slots.Load().ofSlot
	return ofSlot[slot%len(ofSlot)]
}

// Masters returns each server that has a slot.
func (d *Deployment[S]) Masters() (shards []*S) {
	for _, master := range d.slots.Load().masters {
		shards = append(shards, master.shard)
	}
	return shards
}

// Healthy reports whether every slot has a healthy master.
func (d *Deployment[S]) Healthy() bool {
	slots := d.slots.Load()
	return slots.complete && !slices.ContainsFunc(slots.masters, func(n *node[S]) bool { return !n.Healthy() })
}

// MarkStale has the next Refresh read the map again.
func (d *Deployment[S]) MarkStale() { d.stale.Store(true) }

// Refresh reads a Cluster's map if it is stale or, to see a replica take over, while any master is down.
// Calls must not overlap.
func (d *Deployment[S]) Refresh() {
	if !d.cluster || !d.stale.Swap(false) && d.Healthy() {
		return
	}
	var err error
	for _, node := range d.informants() {
		if err = d.readMap(node); err == nil {
			d.complained = false
			d.forgetDeparted()
			return
		}
	}
	if d.MarkStale(); !d.complained {
		d.complained = true
		d.config.Logger.Error("Redis Cluster gives no whole map of its slots", "error", err)
	}
}

func (d *Deployment[S]) nodeAt(address string, namedBy *Server) *node[S] {
	// A node that names no host means its own.
	if host, port, _ := net.SplitHostPort(address); host == "" && namedBy != nil {
		host, _, _ = net.SplitHostPort(namedBy.Client.Options().Addr)
		address = net.JoinHostPort(host, port)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.nodes[address] == nil {
		options := d.nodeOptions
		options.Addr = address
		d.addNode(address, newServer(newClient(&options, d.config.Timeout), d.config.Logger.With("shard", address)))
	}
	d.nodes[address].named = time.Now()
	return d.nodes[address]
}

func (d *Deployment[S]) addNode(address string, server *Server) *node[S] {
	d.nodes[address] = &node[S]{Server: server, shard: d.newShard(server)}
	return d.nodes[address]
}

// informants picks the nodes to ask, working masters first: one that is cut off has an old map.
func (d *Deployment[S]) informants() []*node[S] {
	d.mu.Lock()
	nodes := slices.Collect(maps.Values(d.nodes))
	d.mu.Unlock()
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	masters := d.slots.Load().masters
	rank := func(n *node[S]) int {
		if n.Healthy() && slices.Contains(masters, n) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(nodes, func(a, b *node[S]) int { return rank(a) - rank(b) })
	return nodes[:min(len(nodes), nodesPerRefresh)]
}

func (d *Deployment[S]) readMap(from *node[S]) error {
	ctx, cancel := context.WithTimeout(context.Background(), d.config.Timeout)
	defer cancel()
	ranges, err := from.Client.ClusterSlots(ctx).Result() //nolint:staticcheck // its successor needs Redis 7
	if err != nil {
		return err
	}
	slots := d.mapOf(ranges, from.Server)
	// A part of a map is better than none, but a node that has just been reset knows less than we do.
	if slots.complete || !d.slots.Load().complete {
		d.slots.Store(slots)
	}
	if !slots.complete {
		return errSlotsUnserved
	}
	return nil
}

func (d *Deployment[S]) mapOf(ranges []redis.ClusterSlot, from *Server) *slotMap[S] {
	slots, named := &slotMap[S]{ofSlot: make([]*S, SlotCount)}, map[*node[S]]bool{}
	for _, owned := range ranges {
		for i, member := range owned.Nodes {
			node := d.nodeAt(member.Addr, from)
			named[node] = true
			for slot := max(owned.Start, 0); i == 0 && slot <= min(owned.End, SlotCount-1); slot++ {
				slots.ofSlot[slot] = node.shard
			}
		}
	}
	for node := range named {
		if slices.Contains(slots.ofSlot, node.shard) {
			slots.masters = append(slots.masters, node)
		}
	}
	slots.complete = !slices.Contains(slots.ofSlot, nil)
	return slots
}

func (d *Deployment[S]) forgetDeparted() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for address, node := range d.nodes {
		if time.Since(node.named) > forgetNodeAfter && !slices.Contains(d.seeds, address) {
			_ = node.Client.Close() // nothing is in flight
			delete(d.nodes, address)
		}
	}
}

// Close closes every connection.
func (d *Deployment[S]) Close() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, node := range d.nodes {
		err = errors.Join(err, node.Client.Close())
	}
	return err
}
