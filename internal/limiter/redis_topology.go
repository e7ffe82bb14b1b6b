package limiter

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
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

// slotMap says who owns what. It is replaced whole and never changed.
type slotMap struct {
	ofSlot   [slotCount]*redisShard
	masters  []*clusterNode
	complete bool
}

// clusterNode is a master, or a replica or seed that may be asked for the map.
type clusterNode struct {
	*redisShard
	// named is when the Cluster last mentioned the node. The topology's lock guards it.
	named time.Time
	// probeNumber picks the scope of its probes.
	probeNumber int
}

// topology knows a Cluster's nodes and keeps the slot map fresh.
type topology struct {
	store   *Redis
	options redis.Options
	seeds   []string

	slots atomic.Pointer[slotMap]
	// stale asks the next probe to read the map again.
	stale atomic.Bool
	// complained keeps a map that cannot be read to one log line.
	complained bool

	mu    sync.Mutex
	nodes map[string]*clusterNode
}

func newTopology(store *Redis, options *redis.Options, seeds []string) *topology {
	t := &topology{store: store, options: *options, seeds: seeds, nodes: map[string]*clusterNode{}}
	t.slots.Store(&slotMap{})
	for _, seed := range seeds {
		t.nodeAt(seed, nil)
	}
	return t
}

func (t *topology) shardAt(address string, namedBy *redisShard) *redisShard {
	return t.nodeAt(address, namedBy).redisShard
}

func (t *topology) nodeAt(address string, namedBy *redisShard) *clusterNode {
	// A node that names no host means its own.
	if host, port, _ := net.SplitHostPort(address); host == "" && namedBy != nil {
		host, _, _ = net.SplitHostPort(namedBy.client.Options().Addr)
		address = net.JoinHostPort(host, port)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	node := t.nodes[address]
	if node == nil {
		options := t.options
		options.Addr = address
		node = &clusterNode{redisShard: t.store.newShard(newClient(&options, t.store.config.Timeout))}
		node.inCluster, node.logger = true, node.logger.With("shard", address)
		t.nodes[address] = node
	}
	node.named = time.Now()
	return node
}

func (t *topology) healthy() bool {
	slots := t.slots.Load()
	return slots.complete && !slices.ContainsFunc(slots.masters, func(n *clusterNode) bool { return !n.healthy.Load() })
}

// probe writes on every master. While any is down it also reads the map, to see a replica take over.
func (t *topology) probe() {
	if t.stale.Swap(false) || !t.healthy() {
		t.refresh()
	}
	slots := t.slots.Load()
	var probes sync.WaitGroup
	for _, master := range slots.masters {
		probes.Go(func() {
			if !master.probeWith(master.probeScope(slots)) {
				master.probeNumber++
				t.stale.Store(true)
			}
		})
	}
	probes.Wait()
}

// probeScope searches for a scope on one of the master's slots, starting from the last that served.
func (n *clusterNode) probeScope(slots *slotMap) Scope {
	for ; ; n.probeNumber++ {
		if scope := NewScope("", "probe"+strconv.Itoa(n.probeNumber)); slots.ofSlot[scope.slot()] == n.redisShard {
			return scope
		}
	}
}

func (t *topology) refresh() {
	var err error
	for _, node := range t.informants() {
		if err = t.readMap(node); err == nil {
			t.complained = false
			t.forgetDeparted()
			return
		}
	}
	t.stale.Store(true)
	if !t.complained {
		t.complained = true
		t.store.config.Logger.Error("Redis Cluster gives no whole map of its slots", "error", err)
	}
}

// informants picks the nodes to ask, working masters first: one that is cut off has an old map.
func (t *topology) informants() []*clusterNode {
	t.mu.Lock()
	nodes := slices.Collect(maps.Values(t.nodes))
	t.mu.Unlock()
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	masters := t.slots.Load().masters
	rank := func(n *clusterNode) int {
		if n.healthy.Load() && slices.Contains(masters, n) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(nodes, func(a, b *clusterNode) int { return rank(a) - rank(b) })
	return nodes[:min(len(nodes), nodesPerRefresh)]
}

func (t *topology) readMap(from *clusterNode) error {
	ctx, cancel := context.WithTimeout(context.Background(), t.store.config.Timeout)
	defer cancel()
	ranges, err := from.client.ClusterSlots(ctx).Result() //nolint:staticcheck // its successor needs Redis 7
	if err != nil {
		return err
	}
	slots := t.mapOf(ranges, from)
	// A part of a map is better than none, but a node that has just been reset knows less than we do.
	if slots.complete || !t.slots.Load().complete {
		t.slots.Store(slots)
	}
	if !slots.complete {
		return errSlotsUnserved
	}
	return nil
}

func (t *topology) mapOf(ranges []redis.ClusterSlot, from *clusterNode) *slotMap {
	slots, named := &slotMap{}, map[*redisShard]*clusterNode{}
	for _, owned := range ranges {
		for i, member := range owned.Nodes {
			node := t.nodeAt(member.Addr, from.redisShard)
			named[node.redisShard] = node
			for slot := max(owned.Start, 0); i == 0 && slot <= min(owned.End, slotCount-1); slot++ {
				slots.ofSlot[slot] = node.redisShard
			}
		}
	}
	for member, node := range named {
		if slices.Contains(slots.ofSlot[:], member) {
			slots.masters = append(slots.masters, node)
		}
	}
	slots.complete = !slices.Contains(slots.ofSlot[:], nil)
	return slots
}

func (t *topology) forgetDeparted() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for address, node := range t.nodes {
		if time.Since(node.named) > forgetNodeAfter && !slices.Contains(t.seeds, address) {
			_ = node.client.Close() // nothing is in flight
			delete(t.nodes, address)
		}
	}
}

func (t *topology) close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, node := range t.nodes {
		err = errors.Join(err, node.client.Close())
	}
	return err
}
