// Package fetch holds the options and the progress events of downloads, for [installer.Options].
package fetch

import "time"

// Options configure downloads. The zero value is ready for use.
type Options struct {
	// CacheDir holds the downloads. Empty means the user's cache folder.
	// If it cannot be written, new downloads go to a temporary folder that is removed after the call.
	CacheDir string
	// Offline allows only the cache and local files.
	Offline bool
	// AllowHTTP accepts unsigned documents over plain HTTP from other machines.
	AllowHTTP bool
	// CAFile is a PEM file of certificate authorities to trust beside the system's. Empty means $SSL_CERT_FILE.
	CAFile string
	// Progress, if not nil, receives events one at a time.
	Progress func(Event)
	Timing   Timing
}

// Timing says how patient downloads are. A zero field takes its default.
type Timing struct {
	// Backoff is the first pause between tries, 200 ms. Each later one is twice as long.
	Backoff time.Duration
	// MaxPause caps a pause, even one that the server asks for, at 30 s.
	MaxPause time.Duration
	// Stall is how long a server may send nothing, 30 s.
	Stall time.Duration
	// Lock is how long to wait for another process that is fetching the same file, 10 min.
	Lock time.Duration
}

// Event is one step of progress.
type Event struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Done and Total count bytes. Total is 0 where it is not known. Done falls back if a download starts again.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// The kinds of event that downloads send. A file that arrives ends with KindFetched or KindCached.
const (
	KindDownload = "download"
	KindRetry    = "retry"
	KindFetched  = "fetched"
	KindCached   = "cached"
)
