package download

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/textfile"
)

// document is a cache entry: one line of JSON and then the data, so that one rename replaces both.
type document struct {
	Base      string `json:"base"`
	ETag      string `json:"etag,omitempty"`
	Signature []byte `json:"signature,omitempty"`
	// Checksum finds a damaged entry, which the server would otherwise confirm as current for ever.
	Checksum uint32 `json:"crc32"`

	data []byte
}

func (d *document) equal(other *document) bool {
	return other != nil && redacted(d.Base) == redacted(other.Base) && d.ETag == other.ETag &&
		bytes.Equal(d.Signature, other.Signature) && bytes.Equal(d.data, other.data)
}

// documentName keeps signed entries apart, so that a run that checks no signature cannot replace one.
func documentName(u *url.URL, signed bool) string {
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(redact.URL(u.String()))))
	if signed {
		return name + ".signed"
	}
	return name
}

// readDocument returns the cached document, or nil. A signed entry also serves a caller who wants no signature.
func (c *cache) readDocument(u *url.URL, signed bool, limit int64) *document {
	paths := slices.Concat(c.lookupPaths(documentsFolder, documentName(u, signed)), c.lookupPaths(documentsFolder, documentName(u, true)))
	for _, path := range slices.Compact(paths) {
		content, _ := os.ReadFile(path)
		head, data, _ := bytes.Cut(content, []byte("\n"))
		d := &document{data: data}
		if json.Unmarshal(head, d) != nil || d.Checksum != crc32.ChecksumIEEE(data) || int64(len(data)) > limit {
			continue
		}
		base, err := url.Parse(d.Base)
		if err != nil || !locate.IsRemote(d.Base) {
			continue
		}
		redact.Restore(base, u)
		d.Base = base.String()
		return d
	}
	return nil
}

// writeDocument caches a document if it can. The caller has the data either way.
func (c *cache) writeDocument(u *url.URL, signed bool, d *document) {
	path, err := c.writablePath(documentsFolder, documentName(u, signed))
	if err != nil {
		return
	}
	c.dropCredentials()
	head, _ := json.Marshal(document{Base: redacted(d.Base), ETag: d.ETag, Signature: d.Signature, Checksum: crc32.ChecksumIEEE(d.data)})
	_ = durable.WriteFile(path, slices.Concat(head, []byte("\n"), d.data), 0o600)
}

// dropCredentials removes the entries in which an earlier release kept a credential. Their names were made from it
// too, so this release never finds them.
func (c *cache) dropCredentials() {
	const longestHead = 2 * MaxSignatureSize
	for _, dir := range c.lookupPaths(documentsFolder, "") {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			start, _ := textfile.ReadStart(path, longestHead)
			head, _, _ := bytes.Cut(start, []byte("\n"))
			var d document
			if json.Unmarshal(head, &d) == nil && redacted(d.Base) != d.Base {
				_ = durable.Remove(path)
			}
		}
	}
}
