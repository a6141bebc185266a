//go:build !linux

package probe

import "github.com/clresolve/clresolve/platforms"

func canWrite(string) bool { return false }

func giveUp(platforms.Resource) bool { return false }
