package cli

import (
	"fmt"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/installer/fetch"
)

const (
	progressAuto = "auto"
	progressJSON = "json"
	progressNone = "none"
)

var progressModes = []string{progressAuto, progressJSON, progressNone}

// progress shows events on standard error. They arrive one at a time.
type progress struct {
	out       *stream
	mode      string
	container *mpb.Progress
	bars      map[string]*mpb.Bar
}

func (p *progress) start(mode string) {
	if p.mode = mode; mode == progressAuto && !isTerminal(p.out.file) {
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
		return p.draw
	}
	return nil
}

func (p *progress) draw(event fetch.Event) {
	bar := p.bars[event.Name]
	switch event.Kind {
	case fetch.KindDownload:
		if p.container == nil {
			p.container, p.bars = mpb.New(mpb.WithOutput(p.out.file), mpb.WithWidth(30)), map[string]*mpb.Bar{}
		}
		if bar == nil {
			// A total of zero leaves it to us to say when the bar is full: a download may start again.
			bar = p.container.AddBar(0, mpb.PrependDecorators(decor.Name(text.Escape(p.out.mask(event.Name)), decor.WCSyncSpaceR)),
				mpb.AppendDecorators(decor.CountersKibiByte("% .1f / % .1f")))
			p.bars[event.Name] = bar
		}
		bar.SetTotal(max(event.Total, event.Done), false)
		bar.SetCurrent(event.Done)
	case installer.KindManager:
		p.stop()
		fmt.Fprintf(p.out, "Running %s, which can take some minutes.\n", text.Escape(event.Name))
	case installer.KindProve:
		p.stop()
		fmt.Fprintf(p.out, "Running a small computation with %s. The first time, its kernels must be compiled.\n", text.Escape(event.Name))
	case installer.KindTrial:
		fmt.Fprintf(p.out, "Trying a fix: %s.\n", text.Escape(event.Name))
	case installer.KindStall:
		fmt.Fprintf(p.out, "clresolve: %s is taking long. Ctrl-C ends the command and gives the verdict.\n", text.Escape(event.Name))
	case fetch.KindFetched:
		if bar != nil {
			bar.SetCurrent(event.Done)
			bar.SetTotal(-1, true)
		}
	}
}

// stop ends the bars, so that text can follow them.
func (p *progress) stop() {
	if p.container == nil {
		return
	}
	for _, bar := range p.bars {
		bar.Abort(false)
	}
	p.container.Wait()
	p.container, p.bars = nil, nil
}
