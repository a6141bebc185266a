package rules

import (
	"slices"
	"strconv"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// Device Manager's codes for a card that was switched off, and for one that has no driver, which other rules explain.
const (
	deviceDisabled                    = 22
	deviceUnconfigured, deviceUnknown = 1, 28
)

// deviceProblem is what some of Device Manager's codes mean. A step comes before any change of driver.
type deviceProblem struct {
	codes            []uint32
	means            string
	step             remedy.Remedy
	install, backOut bool
}

var deviceProblems = []deviceProblem{
	{[]uint32{43}, "its driver has reported a failure", remedy.Restart, true, true},
	{[]uint32{10, 31, 37, 39}, "its driver does not start", nil, true, true},
	{[]uint32{18, 19, 32, 40}, "its driver's settings are damaged or disabled", nil, true, false},
	{[]uint32{48, 52}, "Windows refuses its driver as faulty or unsigned", nil, true, false},
	{[]uint32{12, 29, 35}, "the firmware has not given it the resources that it needs", remedy.SetUpFirmware, false, false},
	{[]uint32{24, 45, 47}, "it is not connected properly", remedy.Reconnect, false, false},
	{[]uint32{21, 38, 44, 54}, "it was shut down, and has not been started again", remedy.Restart, false, false},
}

func stoppedByWindows(_ *facts.View, u *facts.Unit, best *drivertable.Line) *problem.Problem {
	code := u.Card.Problem
	switch {
	case u.Card.AwaitsReboot:
		return ofCard(problem.AwaitsRestart, u).Try(remedy.Restart)
	case code == deviceDisabled:
		return ofCard(problem.CardDisabled, u).Try(remedy.EnableCard)
	case u.Card.BasicDisplay:
		return ofCard(problem.BasicDisplay, u).Try(remedy.Install{Unit: u, Line: best})
	case code == 0, code == deviceUnconfigured, code == deviceUnknown:
		return nil
	}
	row := deviceProblem{means: "its General tab there explains", step: remedy.Restart, install: true}
	if i := slices.IndexFunc(deviceProblems, func(row deviceProblem) bool { return slices.Contains(row.codes, code) }); i >= 0 {
		row = deviceProblems[i]
	}
	p := &problem.Problem{Kind: problem.CardStopped, Unit: u, Name: strconv.Itoa(int(code)), Have: row.means}
	if row.step != nil {
		p.Try(row.step)
	}
	if row.install {
		p.Try(remedy.Install{Unit: u, Line: best, Update: true})
	}
	if row.backOut {
		p.Try(remedy.RollBack{Driver: &platforms.Driver{Family: best.Family}})
	}
	return p
}

// pastCrashes finds drivers that pass here, and in which Windows has seen programs crash. Once may be chance.
func pastCrashes(v *facts.View) (found []*problem.Problem) {
	for i := range v.Drivers {
		if driver := &v.Drivers[i]; len(driver.Crashes) > 0 && !driver.Outcome.Broken() {
			p := &problem.Problem{Kind: problem.CrashedLately, Driver: driver, Name: driver.Crashes[0].Program, Have: driver.Crashes[0].Date}
			for _, crash := range driver.Crashes {
				p.Cite("crash", crash.Date+" "+crash.Program+", exception "+crash.Exception)
			}
			found = append(found, p.HarmlessIf(len(driver.Crashes) == 1).Try(remedy.ForCrash(driver)...))
		}
	}
	return found
}
