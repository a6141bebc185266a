package conda

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// PackagePath returns where in scratch to put a package file for [Install]. The tools take the folder's name for the
// platform if it is one, such as noarch, and conda then refuses a package for any other.
func PackagePath(scratch, name string) string {
	return filepath.Join(scratch, "channel", "packages", name)
}

// Install creates the environment target from package files, offline. The tool gets scratch for its home
// and its cache, so it registers the environment nowhere and shares no file with another.
func Install(ctx context.Context, tool string, files []string, target, scratch string) error {
	list := "@EXPLICIT\n"
	for _, file := range files {
		list += locate.URL(file) + "\n"
	}
	const listName = "explicit.txt"
	if err := os.WriteFile(filepath.Join(scratch, listName), []byte(list), 0o644); err != nil {
		return err
	}
	env := append(child.WithHome(os.Environ(), scratch, "CONDA", "MAMBA", "PYTHON"),
		"MAMBA_ROOT_PREFIX="+filepath.Join(scratch, "root"), "CONDA_PKGS_DIRS="+filepath.Join(scratch, "pkgs"))
	args := []string{"create", "--yes", "--offline", "--prefix", target, "--file", listName}
	if strings.Contains(filepath.Base(tool), "micromamba") {
		args = append(args, "--no-rc")
	}
	_, err := child.Run(ctx, child.Command{Args: append([]string{tool}, args...), Dir: scratch, Env: append(env, standaloneVariables()...)})
	if err == nil || ctx.Err() != nil || errors.Is(err, child.ErrDiskFull) {
		return err
	}
	return manifest.Errorf(manifest.CodeArtifactMismatch, "the driver's conda packages could not be installed: %w", err)
}

// standaloneVariables returns the settings for an environment that is listed nowhere and outlives the tool's cache.
func standaloneVariables() []string {
	return []string{"CONDA_REGISTER_ENVS=false", "MAMBA_REGISTER_ENVS=false", "CONDA_ALLOW_SOFTLINKS=false", "CONDA_ALWAYS_SOFTLINK=false"}
}

// FileName returns the name that a package's file must have, which the tools read its name and format from.
func FileName(location string) (string, error) {
	name := location
	if parsed, err := url.Parse(location); err == nil && len(parsed.Scheme) > 1 {
		name = parsed.Path
	}
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if !filepath.IsLocal(name) || stem(name) == name {
		return "", fmt.Errorf("%q is not the name of a conda package, which ends in .conda or .tar.bz2", name)
	}
	return name, nil
}

// stem returns a package file's name without its suffix, which leaves NAME-VERSION-BUILD.
func stem(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ".conda"), ".tar.bz2")
}
