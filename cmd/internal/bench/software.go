package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const environmentSize = 300

// checkByName compares `check NAME` with plain `check`, both in a large environment.
func (b *bench) checkByName() error {
	if err := b.makeEnvironment("large"); err != nil {
		return err
	}
	plain := &contender{label: "`check --quick` there", args: []string{b.clresolve, "check", "--quick", "--app", "large"}, check: prints("pyopencl")}
	named := &contender{label: fmt.Sprintf("`check pyopencl --quick`, among %d packages", environmentSize),
		args: []string{b.clresolve, "check", "pyopencl", "--quick", "--app", "large"}, check: prints("should take")}
	if err := b.race(31, named, plain); err != nil {
		return err
	}
	b.row(named, plain, target{ratio: 1.3})
	return nil
}

// makeEnvironment makes a venv that holds the system's pyopencl, among packages with metadata of the usual size.
func (b *bench) makeEnvironment(dir string) error {
	if _, err := b.output(python, "-m", "venv", "--without-pip", dir); err != nil {
		return err
	}
	sites, _ := filepath.Glob(b.path(dir, "lib", "python*", "site-packages"))
	if len(sites) == 0 {
		return errors.New("the venv has no site-packages")
	}
	const link = `import glob, os, sys, pyopencl
for path in glob.glob(os.path.dirname(pyopencl.__file__) + "*"):
    os.symlink(path, os.path.join(sys.argv[1], os.path.basename(path)))`
	_, err := b.output(python, "-c", link, sites[0])
	site, _ := filepath.Rel(b.dir, sites[0])
	for i := 1; i < environmentSize; i++ {
		name := fmt.Sprintf("package_%03d", i)
		metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + strings.Repeat("Classifier: Topic :: Scientific/Engineering\n", 15)
		for other := range 8 {
			metadata += fmt.Sprintf("Requires-Dist: package_%03d>=1.0\n", (i*7+other)%environmentSize)
		}
		info := filepath.Join(site, name+"-1.0.dist-info")
		err = errors.Join(err,
			b.write(filepath.Join(site, name, "__init__.py"), nil),
			b.write(filepath.Join(info, "METADATA"), []byte(metadata+"\n"+strings.Repeat("A line of the description.\n", 300))),
			b.write(filepath.Join(info, "entry_points.txt"), []byte("[console_scripts]\n"+name+" = "+name+":main\n")))
	}
	return err
}
