package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Result is what a call did.
type Result struct {
	Repairs []Repair
	// Machine is the machine as Apply left it.
	Machine  *platforms.Machine
	Findings []manifest.Finding
}

// Apply makes the repairs that Plan finds for m, one at a time. It probes again
// after each, and takes back one that made things worse or did not help; that is an error finding in the result.
func Apply(ctx context.Context, m *platforms.Machine, probeAgain func() (*platforms.Machine, error)) (*Result, error) {
	repairs, root := Plan(m)
	if len(repairs) == 0 {
		return &Result{Machine: m}, nil
	}
	j, err := openJournal(ctx, root)
	if err != nil {
		return &Result{Machine: m, Repairs: repairs}, unavailable(root, err)
	}
	defer j.close()
	// Another process may have made these repairs before the lock was ours.
	now, err := probeAgain()
	if err != nil {
		return &Result{Machine: m}, err
	}
	return j.applyPlan(now, probeAgain)
}

func (j *journal) applyPlan(m *platforms.Machine, probeAgain func() (*platforms.Machine, error)) (*Result, error) {
	repairs, root := Plan(m)
	result := &Result{Machine: m, Repairs: repairs}
	for i := range result.Repairs {
		r := &result.Repairs[i]
		if err := j.apply(*r); err != nil {
			return result, unavailable(root, err)
		}
		if r.atActivation {
			r.Applied = true
			continue
		}
		after, err := probeAgain()
		code, harm := manifest.CodeDriverConflict, ""
		if err == nil {
			if harm = regression(result.Machine, after, r.hides); harm == "" && r.hadNoEffect(after) {
				code, harm = manifest.CodeDriverHidden, "the loader still did not show the driver"
			}
		}
		if r.Applied = err == nil && harm == ""; r.Applied {
			result.Machine = after
			continue
		}
		if _, undoErr := j.undoLast(); err != nil || undoErr != nil {
			return result, errors.Join(err, undoErr)
		}
		result.Findings = append(result.Findings, manifest.Finding{
			Code: code, Severity: manifest.SeverityError, ICD: r.Files[0],
			Summary: fmt.Sprintf("The repair to %s was taken back: with it, %s.", r.Summary, harm),
		})
	}
	return result, nil
}

// hadNoEffect reports whether a loader that works still leaves out the driver that the repair was for.
func (r *Repair) hadNoEffect(after *platforms.Machine) bool {
	driver := after.Driver(r.reveals)
	return r.reveals != "" && !after.Loader.Outcome.Broken() && (driver == nil || !driver.Visible)
}

// regression says what got worse for the application, or returns "". The hidden driver's devices are meant to go.
func regression(before, after *platforms.Machine, hidden string) string {
	if outcome := after.Loader.Outcome; outcome.Broken() && !before.Loader.Outcome.Broken() {
		return fmt.Sprintf("the loader %s: %s", outcome.State, outcome.Detail)
	}
	for _, d := range before.Devices {
		stays := func(now platforms.Device) bool {
			return now.Driver == d.Driver && now.Name == d.Name && now.Visible && now.Usable()
		}
		if d.Visible && d.Usable() && (hidden == "" || d.Driver != hidden) && !slices.ContainsFunc(after.Devices, stays) {
			return d.Name + " was lost"
		}
	}
	if visibleConflicts(after) > visibleConflicts(before) {
		return "two drivers got in each other's way"
	}
	return ""
}

func visibleConflicts(m *platforms.Machine) (count int) {
	for i, a := range m.Drivers {
		for _, b := range m.Drivers[:i] {
			if a.Visible && b.Visible && a.ClashesWith(&b) {
				count++
			}
		}
	}
	return count
}

// Undo takes back every repair that Apply made for this application or vendors folder, newest first.
func Undo(ctx context.Context, options probe.Options) (*Result, error) {
	result, env := &Result{}, environ.Env(options.Env)
	// These are all the folders that repairRootOf can choose. No driver need work for them to be found.
	for _, dir := range []string{options.App, env.Get("OCL_ICD_VENDORS"), env.Get("OPENCL_VENDOR_PATH")} {
		if !HasRepairs(dir) {
			continue
		}
		if err := result.undoAll(ctx, dir); err != nil {
			return result, unavailable(dir, err)
		}
	}
	return result, nil
}

// HasRepairs reports whether repairs are in force in an application's folder or a vendors folder.
func HasRepairs(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalName))
	return dir != "" && err == nil
}

func (result *Result) undoAll(ctx context.Context, dir string) error {
	j, err := openJournal(ctx, dir)
	if err != nil {
		return err
	}
	defer j.close()
	for _, entry := range slices.Backward(j.Repairs) {
		changedSince, err := j.undoLast()
		if err != nil {
			return err
		}
		r := Repair{Summary: entry.Summary}
		for _, e := range entry.Edits {
			r.Files = append(r.Files, filepath.Join(dir, e.Path))
		}
		result.Repairs = append(result.Repairs, r)
		for _, file := range changedSince {
			result.Findings = append(result.Findings, manifest.Finding{
				Code: manifest.CodeFileModified, Severity: manifest.SeverityWarning, File: file,
				Summary: file + " has been changed since the repair, so it stays as it is.",
			})
		}
	}
	return nil
}

func unavailable(dir string, err error) error {
	if _, explained := errors.AsType[*manifest.Error](err); explained {
		return err
	}
	return manifest.Errorf(manifest.CodePrefixUnavailable, "cannot change %s: %w", dir, err).
		WithFix("start the application through clresolve, which changes nothing there", manifest.Own("run", "-- COMMAND"))
}
