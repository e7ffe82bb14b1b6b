package redisconn

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// SlotCount is how many slots a Cluster shares out among its masters.
const SlotCount = 16384

// Sharded reports whether all keys of a call must be in one slot.
func (d *Deployment[S]) Sharded() bool { return d.sharded.Load() }

// MarkSharded is for a single address that turns out to have shards behind it, as a proxy can.
func (d *Deployment[S]) MarkSharded() { d.sharded.Store(true) }

// Slot is where a Cluster keeps keys with this hash tag: the tag's CRC-16 (XMODEM), for which the client
// library exports no function.
func Slot(tag [3]byte) int {
	var crc uint16
	for _, b := range tag {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return int(crc % SlotCount)
}

// SlotIsMoving tells the errors that a healthy node of a Cluster gives about a slot that is on the move.
// Outside a Cluster they mean a wrong mode.
func (d *Deployment[S]) SlotIsMoving(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, ask := redis.IsAskError(err)
	return d.cluster && (moved || ask || redis.IsTryAgainError(err) ||
		// A script that deletes a key of a migrating slot cannot use that key again.
		strings.Contains(err.Error(), "attempted to access a non local key"))
}

// Redirect returns where a MOVED or ASK error points, or nil. Either says that nothing ran. After ASK,
// the call must be sent with ASKING in front. The client library's ClusterClient would do all this, but
// its loop also resends a call whose reply was lost.
func (d *Deployment[S]) Redirect(err error, from *Server) (to *S, asking bool) {
	reply, _ := errors.AsType[redis.Error](err)
	address, asking := redis.IsAskError(reply)
	if moved, ok := redis.IsMovedError(reply); ok {
		address = moved
		d.MarkStale()
	}
	if address == "" {
		return nil, false
	}
	return d.nodeAt(address, from).shard, asking
}
