package native

import _ "embed"

var (
	//go:embed lib/watch-arm64.so
	watcher string
	//go:embed lib/filter-arm64.so
	filter string
)
