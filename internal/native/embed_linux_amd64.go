package native

import _ "embed"

var (
	//go:embed lib/watch-amd64.so
	watcher string
	//go:embed lib/filter-amd64.so
	filter string
)
