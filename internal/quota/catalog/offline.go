package catalog

import "github.com/headgate-quota/headgate/internal/wire"

// CompactMeta validates meta and gives it as it would be stored, without a server.
func CompactMeta(meta wire.Raw) (wire.Raw, error) { return compactMeta(meta) }
