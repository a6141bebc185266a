//go:build !windows

package app

import "github.com/clresolve/clresolve/internal/environ"

// Elsewhere, installers put their programs on PATH.

func installations(environ.Env) []installation { return nil }

func registeredPythons() []string { return nil }
