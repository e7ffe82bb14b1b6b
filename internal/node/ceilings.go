package node

import "context"

// CeilingSettings are embedded in Settings.
type CeilingSettings struct{}

func (n *Node) openCeilings(context.Context) error { return nil }
