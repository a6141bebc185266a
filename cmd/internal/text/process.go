package text

import (
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/resolver"
)

// Process writes the verdict on a running process. That gets no tick, as its own kernels were not seen.
func (p *Printer) Process(s resolver.Software) {
	if s.Status != resolver.Ready {
		p.Software(s)
		return
	}
	m, test := s.Machine, "the device is listed"
	if m.Device(s.Candidates[0]).Selftest.State != "" {
		test = "a test kernel passed"
	}
	p.Gap()
	p.Marked(Likely, "%s should be able to use %s.", check.ProcessTitle(m.Process), devicesInWords(s, m))
	p.Line("  It has loaded the driver, and %s with its account, variables and mounts. Its own calls were not watched.", test)
	p.Line("  %s", lookedAt(s, m))
}
