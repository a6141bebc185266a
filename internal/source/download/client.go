// Package download brings artifacts and documents from servers and local folders into a cache.
//
// An artifact is known by its digest, so it may come from anywhere and is checked each time it is used.
// A document (an index, a lock or a manifest) has no digest, so it needs HTTPS or a signature.
package download

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/manifest"
)

// Client fetches files. It is safe for concurrent use.
type Client struct {
	options fetch.Options
	cache   cache
	// transport is made on first use, as reading the system's certificates is slow.
	transport func() *http.Transport
	// closeIdle is nil until then.
	closeIdle func()
	// reporting serialises calls to options.Progress.
	reporting sync.Mutex
}

// New returns a Client. It creates no folder and opens no connection.
func New(options fetch.Options) (*Client, error) {
	options.Timing = fetch.Timing{
		Backoff:  cmp.Or(options.Timing.Backoff, 200*time.Millisecond),
		MaxPause: cmp.Or(options.Timing.MaxPause, 30*time.Second),
		Stall:    cmp.Or(options.Timing.Stall, 30*time.Second),
		Lock:     cmp.Or(options.Timing.Lock, 10*time.Minute),
	}
	var pem []byte
	if options.CAFile != "" {
		var err error
		if pem, err = readCAFile(options.CAFile); err != nil {
			return nil, manifest.Errorf(manifest.CodeUsage, "the CA file cannot be read: %v", err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(pem) {
			return nil, manifest.Errorf(manifest.CodeUsage, "%s holds no certificate in PEM form", options.CAFile).
				WithFix("give a text file that has a BEGIN CERTIFICATE line")
		}
	}
	c := &Client{options: options}
	if c.cache.preferred = options.CacheDir; c.cache.preferred == "" {
		c.cache.preferred = CacheDir()
	}
	c.transport = sync.OnceValue(func() *http.Transport {
		if pem == nil {
			pem, _ = readCAFile(os.Getenv("SSL_CERT_FILE")) // Go itself reads it on neither Windows nor macOS.
		}
		transport := &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			TLSClientConfig: &tls.Config{RootCAs: rootCAs(pem)},
			// With its own TLS settings it speaks HTTP/1.1 alone, so a release can leave HTTP/2 out.
			MaxIdleConnsPerHost: parallelDownloads,
			IdleConnTimeout:     time.Minute,
		}
		c.closeIdle = transport.CloseIdleConnections
		return transport
	})
	return c, nil
}

// IsOffline reports whether only the cache and local files are used.
func (c *Client) IsOffline() bool { return c.options.Offline }

// maxCAFileSize is some fifty times a system's whole bundle.
const maxCAFileSize = 16 << 20

// readCAFile takes a pipe too.
func readCAFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, -1, maxCAFileSize, path)
}

// rootCAs returns the system's roots and those given, or nil for the system's alone.
func rootCAs(pem []byte) *x509.CertPool {
	if pem == nil {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(pem)
	return pool
}

// Close drops idle connections and removes the temporary cache, if one was needed, with the files that
// Blobs returned from it. Call it when no other call is running.
func (c *Client) Close() error {
	if c.closeIdle != nil {
		c.closeIdle()
	}
	return c.cache.close()
}
