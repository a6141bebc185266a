package probes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// ErrNoFolder means that neither the cache folder nor the temporary one takes a private vendors folder.
var ErrNoFolder = errors.New("there is no folder to put the list of drivers in")

// cachedView is a measured launch, and a digest of its vendors folder and its filter as they then were.
type cachedView struct {
	*probe.View
	Folder string `json:"folder"`
}

// View returns what the application sees of just these drivers.
func (c *Cache) View(ctx context.Context, options probe.Options, m *platforms.Machine, drivers []*platforms.Driver) (*probe.View, error) {
	var libraries []string
	for _, driver := range drivers {
		libraries = append(libraries, driver.Library)
	}
	return c.view(ctx, options, libraries, strconv.Itoa(len(m.Devices)), func(options probe.Options, dir string) (*probe.View, error) {
		return probe.Expose(ctx, options, m, drivers, dir)
	})
}

// ViewOfOne returns what the application sees when every device but d is to be hidden.
func (c *Cache) ViewOfOne(ctx context.Context, options probe.Options, m *platforms.Machine, d *platforms.Device) (*probe.View, error) {
	return c.view(ctx, options, []string{d.Driver}, fmt.Sprint(len(m.Devices), d.ID), func(options probe.Options, dir string) (*probe.View, error) {
		return probe.ExposeOnly(ctx, options, m, d, dir)
	})
}

// ViewOfNone returns what the application sees when every device is to be hidden. It needs no probe of the machine.
func (c *Cache) ViewOfNone(ctx context.Context, options probe.Options) (*probe.View, error) {
	return c.view(ctx, options, nil, "none", func(options probe.Options, dir string) (*probe.View, error) {
		return probe.ExposeOnly(ctx, options, &platforms.Machine{}, nil, dir)
	})
}

// view measures a view, or recalls the one of the same libraries and variant.
// The vendors folder is named after the libraries and is never deleted, as a shell may hold its name for weeks.
func (c *Cache) view(ctx context.Context, options probe.Options, libraries []string, variant string, expose func(probe.Options, string) (*probe.View, error)) (*probe.View, error) {
	e := c.entry(options)
	if err := e.open(); err != nil {
		return nil, err
	}
	if e.fresh && e.record.Machine == nil {
		e.keep(e.machine, e.tested)
	}
	folder := "vendors-" + digest(libraries)
	key := folder + " " + variant
	isKnown := func() bool {
		known := e.record.Views[key]
		return known.View != nil && known.Folder == filesDigest(known.View)
	}
	if !isKnown() {
		defer c.takeTurn(ctx, e)()
	}
	if isKnown() {
		return e.record.Views[key].View, nil
	}
	defer c.tellOfWait("the OpenCL loader to list its drivers")()

	view, err := (*probe.View)(nil), ErrNoFolder
	if e.dir != "" {
		view, err = expose(e.options, filepath.Join(e.dir, folder))
	}
	if errors.Is(err, probe.ErrBusy) {
		return nil, err
	} else if err != nil && ctx.Err() == nil {
		var scratch string
		if scratch, err = probe.ScratchDir(); err == nil {
			view, err = expose(e.options, filepath.Join(scratch, cacheFolder, folder))
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoFolder, err)
	case view.Outcome.State == platforms.StateCrashed:
		return view, nil // That may pass, and takes no time to find out again.
	case view.Outcome.State == platforms.StateHung && e.record.Machine == nil:
		return view, nil
	case view.Outcome.State == platforms.StateHung:
		e.record.HungAfter = e.options.Timeout
	}
	if e.record.Views == nil {
		e.record.Views = map[string]cachedView{}
	}
	e.record.Views[key] = cachedView{view, filesDigest(view)}
	e.save()
	return view, nil
}

// filesDigest covers the files that a view depends on.
func filesDigest(view *probe.View) string {
	files := folderDigest(view.Env["OCL_ICD_VENDORS"])
	if view.Filter != "" {
		image, _ := os.ReadFile(view.Filter)
		files += digest(image)
	}
	return files
}

// folderDigest covers a vendors folder's files in the order in which a loader reads them. It is "" if there is no folder.
func folderDigest(dir string) string {
	folder, err := os.Open(dir)
	if err != nil {
		return ""
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for i, name := range names {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		names[i] += "=" + string(content)
	}
	return digest(names)
}

// LinkTo returns a folder beside a view's vendors folder that holds a link to the loader, and nothing else.
func LinkTo(loader, vendors string) (string, error) {
	folder := filepath.Join(vendors, "..", "loader-"+digest(loader))
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		err = os.Symlink(loader, filepath.Join(folder, filepath.Base(loader)))
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return folder, err
}
