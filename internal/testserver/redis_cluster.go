package testserver

import (
	"fmt"
	"testing"
)

const (
	clusterSlots = 16384
	// patientNodeTimeout is in milliseconds.
	patientNodeTimeout = 60_000
)

// Cluster is a Redis Cluster whose masters share the slots evenly, in order. It stays up when one is down.
type Cluster struct {
	Masters []*Redis

	t        testing.TB
	security Security
	nodes    []clusterNode
}

type clusterNode struct {
	*Redis
	admin admin
	id    string
}

// StartCluster returns once every master serves, which Redis delays by two seconds. It stops with the test.
func StartCluster(t testing.TB, security Security, masters int) *Cluster {
	t.Helper()
	c := &Cluster{t: t, security: security}
	for i := range masters {
		node := c.startNode()
		node.admin.must("CLUSTER", "SET-CONFIG-EPOCH", i+1)
		node.admin.must("CLUSTER", "ADDSLOTSRANGE", i*clusterSlots/masters, (i+1)*clusterSlots/masters-1)
		c.Masters = append(c.Masters, node.Redis)
		c.join(node)
	}
	for _, node := range c.nodes {
		node.admin.await(fmt.Sprint("cluster_slots_ok:", clusterSlots), "CLUSTER", "INFO")
		node.admin.await("cluster_state:ok", "CLUSTER", "INFO")
	}
	return c
}

func (c *Cluster) startNode() clusterNode {
	server := c.security.StartRedis(c.t, "--cluster-enabled", "yes", "--cluster-require-full-coverage", "no",
		"--cluster-node-timeout", fmt.Sprint(patientNodeTimeout), "--cluster-replica-validity-factor", "0", "--cluster-announce-ip", loopback)
	node := clusterNode{Redis: server, admin: c.security.admin(server, c.security.Password)}
	node.id = fmt.Sprint(node.admin.must("CLUSTER", "MYID"))
	return node
}

func (c *Cluster) join(node clusterNode) {
	for _, other := range c.nodes {
		node.admin.must("CLUSTER", "MEET", loopback, other.port)
	}
	c.nodes = append(c.nodes, node)
}

// URL returns the URL for the mode "cluster". It names the first master alone.
func (c *Cluster) URL() string { return c.security.URL(c.Masters[0]) }

// Do runs a command on a master, and fails the test if it is refused.
func (c *Cluster) Do(master int, command ...any) any {
	c.t.Helper()
	return c.nodes[master].admin.must(command...)
}

// AddReplica gives a master a replica, and returns once that has its data and is known to all.
func (c *Cluster) AddReplica(master int) {
	c.t.Helper()
	replica, id := c.startNode(), c.nodes[master].id
	c.join(replica)
	replica.admin.await(id, "CLUSTER", "NODES")
	replica.admin.must("CLUSTER", "REPLICATE", id)
	replica.admin.await("master_link_status:up", "INFO", "replication")
	for _, node := range c.nodes {
		node.admin.await(replica.id, "CLUSTER", "REPLICAS", id)
	}
}

// FailOver kills a master, and returns once the others have elected the replica that was added last.
// Before and after, they are patient, so that a busy machine causes no failure of its own.
func (c *Cluster) FailOver(master int) {
	c.t.Helper()
	c.Masters[master].Kill()
	suspectAfter := func(milliseconds int) {
		for i, node := range c.nodes {
			if i != master {
				node.admin.must("CONFIG", "SET", "cluster-node-timeout", milliseconds)
			}
		}
	}
	suspectAfter(1000)
	c.nodes[len(c.nodes)-1].admin.await("role:master", "INFO", "replication")
	suspectAfter(patientNodeTimeout)
}

// MoveSlot reshards as redis-cli does, one key at a time. It calls midway before the first key moves
// and after the last.
func (c *Cluster) MoveSlot(slot, from, to int, midway func()) {
	c.t.Helper()
	source, target := c.nodes[from], c.nodes[to]
	target.admin.must("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
	source.admin.must("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
	midway()
	for {
		keys, _ := source.admin.must("CLUSTER", "GETKEYSINSLOT", slot, 1).([]any)
		if len(keys) == 0 {
			break
		}
		migrate := []any{"MIGRATE", loopback, target.port, keys[0], 0, startTimeout.Milliseconds()}
		if c.security.Password != "" {
			migrate = append(migrate, "AUTH", c.security.Password)
		}
		source.admin.must(migrate...)
	}
	midway()
	target.admin.must("CLUSTER", "SETSLOT", slot, "NODE", target.id)
	source.admin.must("CLUSTER", "SETSLOT", slot, "NODE", target.id)
}
