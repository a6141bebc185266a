package installer

import (
	"context"
	"runtime"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/shell"
)

// AnswerHook returns what Python's start-up hook is to do before Options.Import is imported. Unless file is "", it
// keeps that there with the facts on which it depends, so that the hook need not ask again.
func (p *Prefix) AnswerHook(ctx context.Context, file string, options Options) ([]byte, error) {
	answer, env := &pyhook.Answer{}, environ.Env(options.Env)
	basis := pyhook.Basis{Env: env, Read: time.Now(), Life: time.Hour}
	options.isLaunch = true
	_, err := p.do(ctx, options, func(j *job) error {
		// A launch by hand may have had options that the hook does not know of.
		if record := env.Get(originals.Variable); record != "" && record != env.Get(pyhook.Variable) && originals.Read(env).Holds(j.Dir()) {
			basis.Variables, basis.Files = []string{originals.Variable, pyhook.Variable}, j.target.Files()
			if runtime.GOOS == "windows" { // Python looks for no DLL on PATH.
				for _, folder := range originals.Read(env).Prepended["PATH"] {
					answer.Add(pyhook.Folder, folder, "")
				}
			}
			return nil
		}
		environment, err := j.launch(ctx, "")
		if err != nil {
			return err
		}
		j.warnOfMissingFolders()
		environment.Findings = append(environment.Findings, j.result.Findings...)
		var prefix string
		if !j.target.IsDefaultPrefix {
			prefix = shell.Quote(runtime.GOOS, j.Dir())
		}
		if answer = environment.Answer(prefix); environment.Provisional {
			file = ""
		}
		var record string
		record, basis.Life = j.probes.Trust(j.launched.Probe)
		basis.Written = append(environment.Files(), record)
		basis.Dependencies, err = j.launched.Dependencies()
		return err
	})
	if err == nil && file != "" {
		answer.Store(file, basis)
	}
	return answer.Bytes(), err
}
