package native

import _ "embed"

var (
	//go:embed lib/clresolve-arm64.dll
	watcher string
	filter  = watcher
)
