package store

import (
	"errors"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// idVersion is that of the device ids that the probe now makes.
const idVersion = 2

// Choice is the user's choice of device. It belongs to no generation.
type Choice struct {
	header
	// Device is "" for automatic, "none", a type such as "gpu", or a device's id.
	Device string `json:"device"`
	// Only is whether every other device is to be hidden.
	Only bool `json:"only,omitempty"`
	// IDVersion is that of the id. It is left out for version 1.
	IDVersion int `json:"id_version,omitempty"`
	// Damaged is whether the record could not be read. The choice is then automatic.
	Damaged bool `json:"-"`
}

// Choice returns the stored choice.
func (s *Store) Choice() (Choice, error) {
	var choice Choice
	err := readRecord(s.paths.choice(), &choice)
	if isAbsent(err) || errors.Is(err, errDamaged) {
		return Choice{Damaged: !isAbsent(err)}, nil
	}
	return choice, err
}

// HasOldID reports whether Device is an id of version 1. Which device that names depends on all the drivers present.
func (c Choice) HasOldID() bool {
	return c.IDVersion < idVersion && c.Device != "" && c.Device != resolver.ChoiceNone
}

// Type returns the type of device that was chosen, or "" for any other choice.
func (c Choice) Type() manifest.DeviceType {
	if t, err := manifest.ParseDeviceType(c.Device); err == nil {
		return t
	}
	return ""
}

// On returns what the choice means on a machine: for a type, its best device of that type, and for an id, that id as it
// is spelt now. Where there is no device of the type, the choice is automatic unless Only is set.
func (c Choice) On(m *platforms.Machine) string {
	if t := c.Type(); t != "" {
		if best := resolver.BestOfType(m, t); best != "" || !c.Only {
			return best
		}
	}
	if c.HasOldID() {
		if d := m.DeviceByVersion1ID(c.Device); d != nil {
			return d.ID
		}
	}
	return c.Device
}

// SetChoice stores a choice.
func (t *Tx) SetChoice(device string, only bool) error {
	return writeRecord(t.paths.choice(), &Choice{Device: device, Only: only, IDVersion: idVersion})
}

// ForgetChoice removes the stored choice, if there is one.
func (s *Store) ForgetChoice() error {
	if !exists(s.paths.choice()) {
		return nil
	}
	return durable.Remove(s.paths.choice())
}
