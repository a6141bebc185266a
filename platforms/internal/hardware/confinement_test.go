//go:build unix

package hardware

import (
	"strings"
	"testing"

	"github.com/clresolve/clresolve/platforms"
)

func TestWhatAUnitWithholds(t *testing.T) {
	const file, dropIns = "usr/lib/systemd/system/a@.service", "etc/systemd/system/a@1.service.d/"
	nodes := []platforms.Node{{Path: "/dev/dri/renderD128"}, {Path: "/dev/nvidia-uvm"}}
	for _, c := range []struct{ unit, dropIn, want string }{
		{"ProtectSystem=full", "", ""},
		{"ProtectSystem=strict", "", "/tmp /home/a/.cache"},
		{"ProtectSystem=strict\nPrivateTmp=yes", "ReadWritePaths=-/home/a", ""},
		{"ProtectSystem=strict\nReadWritePaths=/home \\\n /tmp", "", ""},
		{"ProtectSystem=strict\nReadWritePaths=/home /tmp", "ReadWritePaths=\nReadWritePaths=/tm", "/tmp /home/a/.cache"},
		{"ProtectSystem=strict", "ProtectSystem=no", ""},
		{"ProtectSystem=strict\nStateDirectory=a\nEnvironment=\"TMPDIR=/var/lib/a\" XDG_CACHE_HOME=%C/a", "", ""},
		{"ProtectHome=read-only\n#PrivateDevices=yes", "", "/home/a/.cache"},
		{"DynamicUser=yes", "", "/home/a/.cache"},
		{"InaccessiblePaths=/dev/shm /dev/dri", "", "/dev/shm /dev/dri/renderD128"},
		{"MemoryDenyWriteExecute=true", "", "executable-memory"},
		{"PrivateDevices=on", "", "/dev/dri/renderD128 /dev/nvidia-uvm"},
		{"PrivateDevices=on", "BindPaths=/dev/dri\nDeviceAllow=char-drm rw", "/dev/nvidia-uvm"},
		{"DevicePolicy=closed\nDeviceAllow=char-nvidia* rwm", "", "/dev/dri/renderD128"},
		{"DeviceAllow=/dev/dri/renderD128 r\nDeviceAllow=/dev/nvidia-uvm", "", "/dev/dri/renderD128"},
		{"[Install]\nPrivateDevices=yes", "", ""},
	} {
		root := tree{files{
			file: "[Service]\nExecStart=/bin/a\n" + c.unit, dropIns + "a.conf": "[Service]\n" + c.dropIn,
			dropIns + "b.conf.off": "[Service]\nPrivateDevices=yes",
		}.build(t)}
		var got []string
		for _, w := range readUnit(root, unitFolders, "a@1.service").withheld(root, "/home/a", nodes) {
			if w.Path == "" {
				w.Path = string(w.What)
			}
			got = append(got, w.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q with %q withholds %q, want %q", c.unit, c.dropIn, got, c.want)
		}
	}
}
