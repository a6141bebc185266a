package installer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/download"
)

// AnswerHook returns what Python's start-up hook is to do before Options.Import is imported. Unless file is "", it
// keeps that there with the facts on which it depends, so that the hook need not ask again.
func (p *Prefix) AnswerHook(ctx context.Context, file string, options Options) ([]byte, error) {
	answer, env := &pyhook.Answer{}, environ.Env(options.Env)
	basis := pyhook.Basis{Env: env, Read: time.Now(), Life: time.Hour}
	options.isLaunch = true
	_, err := p.do(ctx, options, func(j *job) error {
		// A launch by hand may have had options that the hook does not know of.
		outer := originals.Read(env)
		if record := env.Get(originals.Variable); record != "" && record != env.Get(pyhook.Variable) && outer.Holds(j.Dir(), env) {
			basis.Variables, basis.Files = append([]string{originals.Variable, pyhook.Variable}, environ.Masks...), j.target.Files()
			if runtime.GOOS == "windows" { // Python looks for no DLL on PATH.
				for _, folder := range outer.Prepended["PATH"] {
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
		answer = environment.Answer(prefix)
		return j.completeBasis(&basis, environment)
	})
	if err == nil && file != "" && basis.Life > 0 {
		answer.Store(file, basis)
	}
	return answer.Bytes(), err
}

// completeBasis adds what the job's last launch rests on.
func (j *job) completeBasis(basis *pyhook.Basis, environment *launch.Environment) (err error) {
	var record string
	if record, basis.Life = j.probes.Trust(j.launched.Probe); environment.Provisional {
		basis.Life = 0
	}
	basis.Written = append(environment.Files(), record)
	basis.Dependencies, err = j.launched.Dependencies()
	for _, pkg := range j.result.State.Packages {
		basis.Files = append(basis.Files, pkg.Path)
	}
	return err
}

// ShellVariables is [Prefix.Prepare] for a shell that takes the variables as its own. GC spares the live set until that
// caller ends. On a healthy machine the answer is kept as the hook's is, and while its facts hold, the Launch has
// nothing but Environment.Variables.
func (p *Prefix) ShellVariables(ctx context.Context, plugin string, options Options, isEvaluated bool) (Launch, error) {
	var shells []procs.Identity
	if isEvaluated {
		shells = procs.Callers()
	}
	basis := pyhook.Basis{Env: options.Env, Read: time.Now()}
	node, _ := os.Hostname()
	question := sha256.Sum256(fmt.Appendln(nil, node, p.Dir(), p.explicit, plugin, absolutePath(options.App), absolutePath(options.Loader), options.Device, options.Import, options.Probe))
	var file string
	if cache := cmp.Or(options.Fetch.CacheDir, download.CacheDir()); cache != "" && options.Probe.Sysroot == "" {
		file = filepath.Join(cache, "hook-v1", fmt.Sprintf("answers-env-%.10x", question))
	}
	if steps := pyhook.Recall(file, options.Env); steps != nil {
		variables := map[string]string{}
		for _, step := range steps {
			if number, _ := strconv.Atoi(step.Value); step.Kind == pyhook.Live {
				store.Open(step.Subject).RecordLaunch(number, shells)
			} else {
				variables[step.Subject] = step.Value
			}
		}
		return Launch{Environment: &launch.Environment{Variables: variables}}, nil
	}
	return p.prepare(ctx, plugin, options, func(j *job, l *Launch) error {
		answer := &pyhook.Answer{}
		if len(j.live.Entries) > 0 {
			j.store.RecordLaunch(j.live.Number, shells)
			answer.Add(pyhook.Live, j.Dir(), strconv.Itoa(j.live.Number))
		}
		for name, value := range l.Environment.Variables {
			answer.Add(pyhook.Set, name, value)
		}
		// A warning must be given each time, and a fault is looked at again.
		if file != "" && len(l.Environment.Findings)+len(j.result.Findings) == 0 && j.completeBasis(&basis, l.Environment) == nil && basis.Life > time.Hour {
			answer.Store(file, basis)
		}
		return nil
	})
}
