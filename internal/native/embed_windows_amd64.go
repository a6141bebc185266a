package native

import _ "embed"

var (
	//go:embed lib/clresolve-amd64.dll
	watcher string
	filter  = watcher
)
