//go:build !linux

package probe

import (
	"context"

	"github.com/clresolve/clresolve/platforms"
)

// standIn probes from this process, which has all that a process of the same account has, but for its variables and loader.
func (s *subject) standIn(ctx context.Context, g guise) (*platforms.Machine, error) {
	if !s.Ours {
		return nil, errOtherAccount
	}
	return g.probe(ctx)
}

func serveIfStandIn() {}

func (*subject) isContained() bool   { return false }
func (*subject) hasOwnMounts() bool  { return false }
func (*subject) hasOwnDevices() bool { return false }
