package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// errNoFolder means that neither the cache folder nor the temporary one takes a private vendors folder.
var errNoFolder = errors.New("there is no folder to put the list of drivers in")

// cachedView is a measured launch, and a digest of its vendors folder as it then was.
type cachedView struct {
	*probe.View
	Folder string `json:"folder"`
}

// view returns what the application sees of just these drivers or, if only is not nil, of that one device.
// The vendors folder is named after the drivers and is never deleted, as a shell may hold its name for weeks.
func (c *cache) view(ctx context.Context, m *platforms.Machine, drivers []*platforms.Driver, only *platforms.Device) (*probe.View, error) {
	var libraries []string
	for _, driver := range drivers {
		libraries = append(libraries, driver.Library)
	}
	folder := "vendors-" + digest(libraries)
	key := fmt.Sprint(folder, len(m.Devices))
	expose := func(dir string) (*probe.View, error) { return probe.Expose(ctx, c.options, m, drivers, dir) }
	if only != nil {
		key += only.ID
		expose = func(dir string) (*probe.View, error) { return probe.ExposeOnly(ctx, c.options, m, only, dir) }
	}
	if known, ok := c.Views[key]; ok && known.View != nil && known.Folder == folderDigest(known.Env["OCL_ICD_VENDORS"]) {
		return known.View, nil
	}

	view, err := (*probe.View)(nil), errNoFolder
	if c.dir != "" {
		view, err = expose(filepath.Join(c.dir, folder))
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
		return nil, fmt.Errorf("%w: %w", errNoFolder, err)
	case view.Outcome.State == platforms.StateCrashed:
		return view, nil // That may pass, and takes no time to find out again.
	case view.Outcome.State == platforms.StateHung && c.Machine == nil:
		return view, nil
	case view.Outcome.State == platforms.StateHung:
		c.HungAfter = c.options.Timeout
	}
	if c.Views == nil {
		c.Views = map[string]cachedView{}
	}
	c.Views[key], c.changed = cachedView{view, folderDigest(view.Env["OCL_ICD_VENDORS"])}, true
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
