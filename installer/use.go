package installer

import (
	"context"
	"strings"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Use stores the choice of device: "auto", "none" or "off", or a device that a probe now finds. That is named by its id,
// as the best "gpu" or "cpu", or by a piece of its id or name. For a device, Result.Plan says how the installed plugins fare on it.
func (p *Prefix) Use(ctx context.Context, choice string, options Options) (*Result, error) {
	return p.do(ctx, options, func(j *job) error {
		word, isWord := choiceWords[strings.ToLower(strings.TrimSpace(choice))]
		only := options.Only && !isWord
		if isWord {
			choice = word
		} else {
			device, err := j.findDevice(ctx, choice)
			if err != nil {
				return err
			}
			choice = device.ID
			if j.result.Plan, err = j.withKernels(ctx, func() (*resolver.Plan, error) {
				return resolver.Assign(j.result.Machine, j.result.State.Plugins(), choice), nil
			}); err != nil {
				return err
			}
		}
		if choice == j.choice && only == j.result.State.Only && !j.choiceDamaged && !j.choiceNeedsApp(choice) {
			return nil
		}
		if err := j.lock(ctx); err != nil {
			return err
		}
		if err := j.tx.SetChoice(choice, only); err != nil {
			return err
		}
		j.result.State.Choice, j.result.Changed, j.choiceDamaged = choice, true, false
		err := j.hookForChoice(ctx, choice)
		j.result.State.Only = only
		return err
	})
}

func (j *job) findDevice(ctx context.Context, word string) (*platforms.Device, error) {
	if err := j.probeReadOnly(ctx); err != nil {
		return nil, err
	}
	device, err := selection.Find(j.result.Machine, word)
	if err == nil && !device.Usable() {
		f := finding(manifest.SeverityWarning, manifest.CodeSelftestFailed, "", "%s cannot run kernels at present", device.ID)
		f.Device = device.ID
		j.addFinding(withFix(f, "ask why", manifest.Own("check")))
	}
	return device, err
}

// choiceWords are the choices that are no device, each with its stored form.
var choiceWords = map[string]string{resolver.ChoiceAuto: "", resolver.ChoiceNone: resolver.ChoiceNone, "off": resolver.ChoiceNone}
