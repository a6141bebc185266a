package probe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// mask is a variable that lists the devices which a driver is to show.
type mask struct {
	variable string
	// item returns the list's item for the driver's device of that number, where the variable is not set.
	item func(m *platforms.Machine, devices []*platforms.Device, index int) string
}

var masks = map[platforms.Family]mask{
	platforms.FamilyNvidia:  {"CUDA_VISIBLE_DEVICES", deviceNumber},
	platforms.FamilyAMD:     {"GPU_DEVICE_ORDINAL", deviceNumber},
	platforms.FamilyIntel:   {"ZE_AFFINITY_MASK", deviceNumber},
	platforms.FamilyPoCL:    {"POCL_DEVICES", poclBackend},
	platforms.FamilyRusticl: {"RUSTICL_ENABLE", mesaDevice},
}

func deviceNumber(_ *platforms.Machine, _ []*platforms.Device, index int) string {
	return strconv.Itoa(index)
}

// poclBackend reads the back end off a CPU device's name, such as pthread-haswell.
func poclBackend(_ *platforms.Machine, devices []*platforms.Device, index int) string {
	if backend, _, found := strings.Cut(devices[index].Name, "-"); found && devices[index].VendorID != platforms.VendorNvidia {
		return backend
	}
	return "cuda"
}

// mesaDevice returns a Mesa driver and a device's number under it, as in radeonsi:1.
func mesaDevice(m *platforms.Machine, devices []*platforms.Device, index int) string {
	driverOf := func(d *platforms.Device) string {
		if i := slices.IndexFunc(m.Hardware.Cards, func(c platforms.Card) bool { return c.Address == d.Card }); i >= 0 {
			return drivertable.MesaDriver(m.Hardware.Cards[i])
		}
		return "llvmpipe"
	}
	driver := driverOf(devices[index])
	before := slices.DeleteFunc(slices.Clone(devices[:index]), func(d *platforms.Device) bool { return driverOf(d) != driver })
	return driver + ":" + strconv.Itoa(len(before))
}

// ExposeOnly shows the application's loader one device of m, and returns what the loader then lists. The driver's other
// devices are hidden if it has a variable for that. Otherwise View.Positions holds them too.
func ExposeOnly(ctx context.Context, options Options, m *platforms.Machine, d *platforms.Device, dir string) (*View, error) {
	p, err := newProberFor(ctx, options, m)
	if err != nil {
		return nil, err
	}
	defer p.cancel(nil)
	var drivers []*platforms.Driver
	if driver := m.Driver(d.Driver); driver != nil {
		drivers = append(drivers, driver)
	}
	view, err := p.view(drivers, dir)
	if err == nil && drivers != nil {
		p.hideSiblings(view, d)
	}
	return view, cmp.Or(err, p.close())
}

func (p *prober) hideSiblings(view *View, d *platforms.Device) {
	siblings := p.devicesOf(d.Driver)
	mask, known := masks[d.Family]
	if _, shown := view.Positions[d.ID]; !shown || !known || len(siblings) < 2 {
		return
	}
	index := slices.Index(siblings, d)
	values := []string{mask.item(p.machine, siblings, index)}
	// If the variable was set when the devices were listed, its items name them in order.
	listed := strings.Fields(strings.ReplaceAll(cmp.Or(view.Env[mask.variable], p.env.Get(mask.variable)), ",", " "))
	if len(listed) >= len(siblings) {
		values = slices.Insert(values, 0, listed[index])
	}
	for _, value := range values {
		env := maps.Clone(view.Env)
		env[mask.variable] = value
		t := p.run(p.ctx, p.loaderJob(env), p.loaderDeadline(1))
		left := slices.DeleteFunc(t.Devices, func(listed listedDevice) bool { return listed.Facts.Driver != d.Driver })
		if len(left) == 1 && left[0].Facts.Name == d.Name && left[0].Facts.PCI == d.PCI {
			maps.DeleteFunc(view.Positions, func(id string, _ Position) bool { return p.machine.Device(id).Driver == d.Driver })
			view.Env, view.Positions[d.ID] = env, left[0].Position
			return
		}
	}
}
