package usage

import (
	"encoding/hex"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Stored blocks depend on these numbers, and on the hash in shardOf.
const (
	summaryShard = -1
	detailShards = 32
)

func shardOf(keyID string) int { return int(xxhash.Sum64String(keyID) % detailShards) }

// source is the API key, owner and plan that some counts belong to. A summary block has only the plan.
type source struct {
	key packedKey
	// owner is empty for a key that is its own owner.
	owner, plan string
}

func sourceOf(holder *catalog.Holder) source {
	s := source{key: packKey(holder.KeyID), plan: holder.PlanName}
	if holder.Owner != holder.KeyID {
		s.owner = holder.Owner
	}
	return s
}

// clone copies the strings, which would otherwise keep the whole block that they were read from in memory.
func (s source) clone() source {
	return source{key: packedKey(strings.Clone(string(s.key))), owner: strings.Clone(s.owner), plan: s.plan}
}

// packedKey is a key's id with its hex digits as bytes, since ids are the larger part of a block.
type packedKey string

const (
	keyPrefix = "key_"
	// packedMark begins no id, as text with NUL cannot be stored.
	packedMark = "\x00"
)

func packKey(id string) packedKey {
	digits, prefixed := strings.CutPrefix(id, keyPrefix)
	packed, err := hex.AppendDecode(append(make([]byte, 0, 32), packedMark...), []byte(digits))
	// Any other form would not unpack to the same text.
	if !prefixed || err != nil || digits != strings.ToLower(digits) {
		return packedKey(id)
	}
	return packedKey(packed)
}

func (k packedKey) id() string {
	if raw, packed := strings.CutPrefix(string(k), packedMark); packed {
		return keyPrefix + hex.EncodeToString([]byte(raw))
	}
	return string(k)
}

// shards lists the shards to read. The summary is enough unless the filter or the caller needs keys or owners.
func (f Filter) shards(needsKeys bool) []int {
	switch {
	case f.Key != "":
		return []int{shardOf(f.Key)}
	case f.Owner != "" || needsKeys:
		return everyDetailShard()
	}
	return []int{summaryShard}
}

func everyDetailShard() []int {
	shards := make([]int, detailShards)
	for i := range shards {
		shards[i] = i
	}
	return shards
}

// matcher tests the filter's key, owner and plan. The rule is left to the caller, since one entry holds all rules.
func (f Filter) matcher() func(source) bool {
	key, ownKey := packKey(f.Key), packKey(f.Owner)
	return func(s source) bool {
		return (f.Key == "" || s.key == key) && (f.Plan == "" || s.plan == f.Plan) &&
			(f.Owner == "" || s.owner == f.Owner || s.owner == "" && s.key == ownKey)
	}
}
