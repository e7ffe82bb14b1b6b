package limiter

import (
	"strings"

	"github.com/redis/go-redis/v9"
)

const slotCount = 16384

// slot is where a Cluster keeps the scope: the CRC-16 (XMODEM) of the hash tag that redisKey writes.
// The client's own function for this is not exported.
func (s Scope) slot() int {
	var crc uint16
	for _, b := range s.hashTag() {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return int(crc % slotCount)
}

// concernsOneSlot tells the replies of a Cluster's node that is well, about a slot that is on the move.
func concernsOneSlot(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, ask := redis.IsAskError(err)
	return moved || ask || redis.IsTryAgainError(err) ||
		// A script that deletes a key of a migrating slot cannot use that key again.
		strings.Contains(err.Error(), "attempted to access a non local key")
}
