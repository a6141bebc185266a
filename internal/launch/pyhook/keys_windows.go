package pyhook

import (
	"strconv"

	"golang.org/x/sys/windows/registry"
)

// addKeyFacts adds when drivers were last registered, and whether this is an administrator's process.
func addKeyFacts(facts *Answer) {
	for _, name := range []string{`SOFTWARE\Khronos\OpenCL\Vendors`, `SOFTWARE`} {
		facts.Add(keyFact, name, keyStamp(name))
	}
}

func keyStamp(name string) string {
	for _, access := range []uint32{registry.READ | registry.SET_VALUE, registry.READ} {
		key, err := registry.OpenKey(registry.LOCAL_MACHINE, name, access)
		if err != nil {
			continue
		}
		info, err := key.Stat()
		if _ = key.Close(); err == nil {
			const ticksBefore1970 = 116444736000000000
			return strconv.FormatInt(info.ModTime().UnixNano()/100+ticksBefore1970, 10) + " " + strconv.FormatUint(uint64(access), 10)
		}
	}
	return ""
}
