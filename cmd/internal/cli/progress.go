package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/manifest"
)

const (
	progressAuto = "auto"
	progressJSON = "json"
	progressNone = "none"
)

// quietVariable does what --progress none does, also where the hook starts the program.
const quietVariable = "CLRESOLVE_QUIET"

var progressModes = []string{progressAuto, progressJSON, progressNone}

// progress shows events on standard error. They arrive one at a time.
type progress struct {
	out  *stream
	mode string
	// downloads holds each one's last event, until the line that sums them up is ended. drawn is when that was written.
	downloads map[string]fetch.Event
	drawn     time.Time
}

func (p *progress) start(mode string) {
	if p.mode = mode; mode == progressAuto && os.Getenv(quietVariable) != "" {
		p.mode = progressNone
	}
}

func (p *progress) listener() func(fetch.Event) {
	switch p.mode {
	case progressJSON:
		return func(event fetch.Event) {
			line, _ := report.Marshal(event, "") // It is plain data.
			_, _ = p.out.Write(line)
		}
	case progressAuto:
		if isTerminal(p.out.file) {
			return p.draw
		}
		// A job's log, or a notebook, should show why nothing is happening.
		return func(event fetch.Event) {
			if event.Kind == installer.KindWait {
				p.draw(event)
			}
		}
	}
	return nil
}

func (p *progress) draw(event fetch.Event) {
	switch _, isShown := p.downloads[event.Name]; event.Kind {
	case fetch.KindDownload, fetch.KindFetched:
		if event.Kind == fetch.KindFetched && !isShown {
			return
		} else if p.downloads == nil {
			p.downloads = map[string]fetch.Event{}
		}
		const interval = 100 * time.Millisecond
		if p.downloads[event.Name] = event; event.Kind == fetch.KindFetched || time.Since(p.drawn) > interval {
			p.drawDownloads(event.Name)
		}
	case installer.KindManager:
		p.stop()
		fmt.Fprintf(p.out, "Running %s, which can take some minutes.\n", text.Escape(event.Name))
	case installer.KindWait:
		p.stop()
		fmt.Fprintln(p.out, waitNotice(event))
	case installer.KindProve:
		p.stop()
		fmt.Fprintf(p.out, "Running a small computation with %s. The first time, its kernels must be compiled.\n", text.Escape(event.Name))
	case installer.KindTrial:
		fmt.Fprintf(p.out, "Trying a fix: %s.\n", text.Escape(event.Name))
	case installer.KindStall:
		fmt.Fprintf(p.out, "clresolve: %s is taking long. Ctrl-C ends the command and gives the verdict.\n", text.Escape(event.Name))
	}
}

func waitNotice(event fetch.Event) string { return "clresolve is waiting for " + event.Name + "." }

// drawDownloads rewrites the one line that tells of all downloads, by the name of the latest.
func (p *progress) drawDownloads(name string) {
	var done, total int64
	for _, event := range p.downloads {
		done, total = done+event.Done, total+max(event.Total, event.Done)
	}
	const cells, widestName = 20, 24 // The line must fit 80 columns, or it could not be rewritten.
	filled := int(cells * done / max(total, 1))
	fmt.Fprintf(p.out, "\r%-*.*s [%-*s] %9s / %-12s", widestName, widestName, text.Escape(p.out.mask(name)), cells, strings.Repeat("=", filled), manifest.Size(done), manifest.Size(total))
	p.drawn = time.Now()
}

// stop ends the line of downloads, so that text can follow it.
func (p *progress) stop() {
	if p.downloads != nil {
		fmt.Fprintln(p.out)
	}
	p.downloads = nil
}
