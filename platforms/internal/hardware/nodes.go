package hardware

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// user is who wants to open the device nodes.
type user struct {
	id int
	// groups are those of this login, which may be fewer than /etc/group gives.
	groups []int
	// viaSudo is whether the process was started with sudo.
	viaSudo bool
}

func currentUser() user {
	groups, _ := os.Getgroups()
	return user{id: os.Geteuid(), groups: append(groups, os.Getegid()), viaSudo: os.Getenv("SUDO_USER") != ""}
}

func scanNodes(root tree, me user, hw *platforms.Hardware) {
	names, err := root.list("/dev")
	if err != nil {
		hw.Unreadable = append(hw.Unreadable, unreadable("/dev", err))
		return
	}
	hw.NodesScanned = true
	failed := func(name string, err error) {
		if !os.IsNotExist(err) {
			hw.NodesScanned = false
			hw.Unreadable = append(hw.Unreadable, unreadable(name, err))
		}
	}
	drm, err := root.list("/dev/dri")
	if err != nil {
		failed("/dev/dri", err)
	}
	for _, name := range drm {
		names = append(names, "dri/"+name)
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isGPUNode(name) }) {
		switch onDisk, info, err := root.stat("/dev/" + name); {
		case err != nil:
			failed("/dev/"+name, err)
		case !info.IsDir():
			hw.Nodes = append(hw.Nodes, describeNode(root, me, "/dev/"+name, onDisk, info))
		}
	}
}

func isGPUNode(name string) bool {
	return name == "kfd" || name == "dxg" || strings.HasPrefix(name, "nvidia") || strings.HasPrefix(name, "mali") ||
		numbered(name, "kgsl-3d") || numbered(name, "dri/renderD")
}

func describeNode(root tree, me user, name, onDisk string, info fs.FileInfo) platforms.Node {
	mode := info.Mode().Perm()
	// Root may open anything, so a plain file that imitates a node in a sysroot is judged by its mode alone.
	closedFixture := info.Mode().IsRegular() && mode&0o600 != 0o600 && mode&0o060 != 0o060 && mode&0o006 != 0o006
	node := platforms.Node{Path: name, Mode: fmt.Sprintf("%04o", uint32(mode)), Accessible: !closedFixture && canAccess(onDisk)}
	gid, known := groupOf(info)
	if !known {
		return node
	}
	node.Group = strconv.Itoa(gid)
	if group := account(root.text("/etc/group"), gid); group != nil {
		node.Group = group[0]
		if !node.Accessible && !slices.Contains(me.groups, gid) {
			passwd := account(root.text("/etc/passwd"), me.id)
			node.AwaitsLogin = passwd != nil && slices.Contains(strings.Split(group[3], ","), passwd[0])
		}
	}
	return node
}
