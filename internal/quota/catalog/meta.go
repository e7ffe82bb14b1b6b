package catalog

import (
	"maps"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const maxMetaSize = 4 << 10

// CompactMeta validates meta, and gives it as decisions will have it. Null and the empty string are none.
func CompactMeta(meta wire.Raw) (wire.Raw, error) {
	text, err := wire.Encode(meta)
	switch {
	case err != nil || string(text) == "null" || string(text) == `""`:
		return nil, err
	case len(text) > maxMetaSize:
		return nil, fault.At("/meta", "meta must be at most 4 KiB as compact JSON, and is %d bytes", len(text))
	}
	return text, nil
}

// mergeMeta lays a key's members over its owner's. Unless both are objects, the key's meta stands alone.
func mergeMeta(ofKey, ofOwner wire.Raw) wire.Raw {
	if ofKey.Kind() != '{' || ofOwner.Kind() != '{' {
		return ofKey
	}
	members := membersOf(ofOwner)
	maps.Copy(members, membersOf(ofKey))
	merged, _ := wire.Encode(members) // it was decoded from JSON
	return merged
}
