package probes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// ErrNoFolder means that neither the cache folder nor the temporary one takes a private vendors folder.
var ErrNoFolder = errors.New("there is no folder to put the list of drivers in")

// cachedView is a measured launch, and a digest of its vendors folder as it then was.
type cachedView struct {
	*probe.View
	Folder string `json:"folder"`
}

// View returns what the application sees of just these drivers or, if only is not nil, of that one device.
// The vendors folder is named after the drivers and is never deleted, as a shell may hold its name for weeks.
func (c *Cache) View(ctx context.Context, options probe.Options, m *platforms.Machine, drivers []*platforms.Driver, only *platforms.Device) (*probe.View, error) {
	e := c.entry(options)
	if err := e.open(); err != nil {
		return nil, err
	}
	if e.fresh && e.record.Machine == nil {
		e.keep(e.machine, e.tested)
	}
	var libraries []string
	for _, driver := range drivers {
		libraries = append(libraries, driver.Library)
	}
	folder := "vendors-" + digest(libraries)
	key := fmt.Sprint(folder, len(m.Devices))
	expose := func(dir string) (*probe.View, error) { return probe.Expose(ctx, e.options, m, drivers, dir) }
	if only != nil {
		key += only.ID
		expose = func(dir string) (*probe.View, error) { return probe.ExposeOnly(ctx, e.options, m, only, dir) }
	}
	if known, ok := e.record.Views[key]; ok && known.View != nil && known.Folder == folderDigest(known.Env["OCL_ICD_VENDORS"]) {
		return known.View, nil
	}

	view, err := (*probe.View)(nil), ErrNoFolder
	if e.dir != "" {
		view, err = expose(filepath.Join(e.dir, folder))
	}
	if err != nil && ctx.Err() == nil {
		var scratch string
		if scratch, err = probe.ScratchDir(); err == nil {
			view, err = expose(filepath.Join(scratch, cacheFolder, folder))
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
	e.record.Views[key] = cachedView{view, folderDigest(view.Env["OCL_ICD_VENDORS"])}
	e.save()
	return view, nil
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
