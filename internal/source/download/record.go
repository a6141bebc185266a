package download

import "github.com/clresolve/clresolve/internal/durable"

const maxRecordSize = 4 << 10

// Record returns what [Client.SetRecord] last kept under a name, and its file. Both are empty if there is none.
func (c *Client) Record(name string) (data []byte, path string) {
	for _, path := range c.cache.lookupPaths(recordsFolder, name) {
		if data, err := ReadLocal(path, maxRecordSize); err == nil {
			return data, path
		}
	}
	return nil, ""
}

// SetRecord keeps a few bytes in the cache, if that can be written.
func (c *Client) SetRecord(name string, data []byte) {
	if path, err := c.cache.writablePath(recordsFolder, name); err == nil {
		_ = durable.WriteFile(path, data, 0o600)
	}
}
