package download

import (
	"time"

	"github.com/clresolve/clresolve/installer/fetch"
)

const progressInterval = 100 * time.Millisecond

// Report sends an event to Options.Progress, never at the same time as another.
func (c *Client) Report(event fetch.Event) {
	if c.options.Progress == nil {
		return
	}
	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.options.Progress(event)
}

// progressMeter thins out one file's download events.
type progressMeter struct {
	client *Client
	name   string
	last   time.Time
}

func (m *progressMeter) update(done, total int64) {
	if time.Since(m.last) >= progressInterval {
		m.client.Report(fetch.Event{Kind: fetch.KindDownload, Name: m.name, Done: done, Total: total})
		m.last = time.Now()
	}
}
