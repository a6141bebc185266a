package manifest

import (
	"fmt"
	"slices"
)

// Need names one key of a manifest's opencl block.
type Need string

// The needs that callers tell apart. Any other key of the block is a Need too.
const (
	NeedVersion   Need = "version"
	NeedDouble    Need = "double"
	NeedExtension Need = "extensions"
	NeedFeature   Need = "features"
	NeedDeny      Need = "deny"
	NeedKernels   Need = "kernels"
)

// needKey is a key of the opencl block, with its rules for merging, judging, wording and the check for shadowed builds.
// A new need takes a field in Needs and a row in needKeys.
type needKey struct {
	key
	// topLevelOnly keeps the key out of the alternatives under "any".
	topLevelOnly bool

	// merge copies the key's value from block to into, if block sets it.
	merge func(into, block *Needs)
	// judge records in fit how the device fails this need. It is nil for a key that is not about the device.
	judge func(n *Needs, o *Offer, fit *Fit)
	// words returns phrases to follow "a device with". It is nil for a key that Needs.String leaves out of that list.
	words func(n *Needs) []string
	// covers reports whether, for this key, every device that meets narrow also meets wide and ranks as high under it.
	covers func(wide, narrow *Needs) bool
}

// needKeys is in the order in which needs are worded and judged. It is filled in by init, as "any" refers back to it.
var needKeys []needKey

func init() {
	needKeys = []needKey{
		{
			key: key{"device", optional, nonEmptyListOf(deviceTypeValue, "names no type; leave it out to accept any"),
				"The acceptable device types, best first."},
			merge:  func(into, block *Needs) { replaceList(&into.Device, block.Device) },
			judge:  judgeType,
			covers: coversTypes,
		},
		{
			key: key{"version", optional, floorValue, "The device's OpenCL version. A bare 1.2 means >=1.2."},
			merge: func(into, block *Needs) {
				if !block.Version.IsZero() {
					into.Version, into.versionWithoutFeatures = block.Version, block.Features == nil
				}
			},
			judge:  judgeVersion,
			words:  func(n *Needs) []string { return phraseIf(!n.Version.IsZero(), "OpenCL "+n.Version.Words()) },
			covers: func(wide, narrow *Needs) bool { return coversAPI(wide.Version, narrow.Version) },
		},
		{
			key:    key{"double", optional, pointerTo(boolValue), "Whether double precision is required."},
			merge:  func(into, block *Needs) { replace(&into.Double, block.Double) },
			judge:  judgeDouble,
			words:  func(n *Needs) []string { return phraseIf(n.WantsDouble(), "double precision") },
			covers: func(wide, narrow *Needs) bool { return narrow.WantsDouble() || !wide.WantsDouble() },
		},
		{
			key:   key{"extensions", optional, capabilitiesValue, "Extensions that the device must report, such as cl_khr_fp16."},
			merge: func(into, block *Needs) { replaceList(&into.Extensions, block.Extensions) },
			judge: func(n *Needs, o *Offer, fit *Fit) {
				o.judgeNames(fit, NeedExtension, n.Extensions, o.HasExtension, lacks)
			},
			words:  func(n *Needs) []string { return n.Extensions },
			covers: func(wide, narrow *Needs) bool { return isSubset(wide.Extensions, narrow.Extensions) },
		},
		{
			key: key{"features", optional, capabilitiesValue,
				"OpenCL C features that the kernels use, such as __opencl_c_images. Without this key, a 2.x floor asks a 3.x device for all of 2.0's."},
			merge:  func(into, block *Needs) { replaceList(&into.Features, block.Features) },
			judge:  func(n *Needs, o *Offer, fit *Fit) { o.judgeNames(fit, NeedFeature, n.Features, o.HasFeature, lacks) },
			words:  featureWords,
			covers: func(wide, narrow *Needs) bool { return isSubset(wide.allFeatures(), narrow.allFeatures()) },
		},
		minimum[Size]{
			key:    key{"memory", optional, sizeValue, "The least global memory, such as 2GiB or 512 MB. A bare number is bytes."},
			needed: func(n *Needs) *Size { return &n.Memory }, offered: func(o *Offer) Size { return o.Memory },
			phrase: "%s of memory", tooLittle: "has only %s of memory", unknown: "has an unknown amount of memory",
		}.row(),
		minimum[Size]{
			key:    key{"allocation", optional, sizeValue, "The largest single buffer that the device must allow, such as 1GiB."},
			needed: func(n *Needs) *Size { return &n.Allocation }, offered: func(o *Offer) Size { return o.Allocation },
			phrase: "buffers of %s", tooLittle: "allows buffers of only %s", unknown: "has an unknown limit on buffers",
		}.row(),
		minimum[Size]{
			key:    key{"local_memory", optional, sizeValue, "The least local memory of a work-group, such as 32KiB."},
			needed: func(n *Needs) *Size { return &n.LocalMemory }, offered: func(o *Offer) Size { return o.LocalMemory },
			phrase: "%s of local memory", tooLittle: "has only %s of local memory", unknown: "has an unknown amount of local memory",
		}.row(),
		minimum[int64]{
			key:    key{"work_group", optional, countValue, "The work-items in a work-group that the device must allow, such as 256."},
			needed: func(n *Needs) *int64 { return &n.WorkGroup }, offered: func(o *Offer) int64 { return o.WorkGroup },
			phrase: "work-groups of %d", tooLittle: "allows work-groups of only %d", unknown: "has an unknown limit on work-groups",
		}.row(),
		{
			key:          key{"any", optional, overridingListOf(alternativeValue).notNull(), "Blocks of needs, of which at least one must hold too."},
			topLevelOnly: true,
			merge:        func(into, block *Needs) { replaceList(&into.Any, block.Any) },
			judge:        judgeAny,
			words:        alternativeWords,
			covers:       coversAny,
		},
		{
			key:   key{"deny", optional, listOf(denyValue), "Devices to rule out. An artifact's entries add to the manifest's."},
			merge: func(into, block *Needs) { into.Deny = append(slices.Clip(into.Deny), block.Deny...) },
			judge: judgeDeny,
			covers: func(wide, narrow *Needs) bool {
				return !slices.ContainsFunc(wide.Deny, func(deny Deny) bool { return !slices.ContainsFunc(narrow.Deny, deny.matchesSame) })
			},
		},
		{
			key:          key{"kernels", optional, kernelsValue, "Kernels that must each build on the device."},
			topLevelOnly: true,
			merge:        func(into, block *Needs) { replaceList(&into.Kernels, block.Kernels) },
			judge:        judgeKernels,
			covers:       coversKernels,
		},
		{
			key: key{"loader", optional, rangeScalar((*decoder).parseLoader),
				`The API level that the binary imports from the OpenCL loader, or "bundled" if it brings its own.`},
			topLevelOnly: true,
			merge:        func(into, block *Needs) { replace(&into.Loader, block.Loader) },
			covers: func(wide, narrow *Needs) bool {
				return wide.Loader.Bundled || !narrow.Loader.Bundled && coversAPI(wide.Loader.Level, narrow.Loader.Level)
			},
		},
	}
	for _, need := range needKeys {
		needsBlock.keys = append(needsBlock.keys, need.key)
		if !need.topLevelOnly {
			alternativeBlock.keys = append(alternativeBlock.keys, need.key)
		}
	}
}

// minimum declares a need for at least some amount.
type minimum[T ~int64] struct {
	key
	needed  func(*Needs) *T
	offered func(*Offer) T
	// phrase formats the amount needed, and tooLittle the amount offered.
	phrase, tooLittle, unknown string
}

func (m minimum[T]) row() needKey {
	return needKey{
		key:   m.key,
		merge: func(into, block *Needs) { replace(m.needed(into), *m.needed(block)) },
		judge: func(n *Needs, o *Offer, fit *Fit) {
			switch needed, offered := *m.needed(n), m.offered(o); {
			case needed == 0:
			case offered <= 0:
				fit.unknown(Need(m.name), m.unknown)
			case offered < needed:
				fit.unmet(Need(m.name), fmt.Sprintf(m.tooLittle, offered))
			}
		},
		words: func(n *Needs) []string {
			if *m.needed(n) <= 0 {
				return nil
			}
			return []string{fmt.Sprintf(m.phrase, *m.needed(n))}
		},
		covers: func(wide, narrow *Needs) bool { return *m.needed(wide) <= *m.needed(narrow) },
	}
}

func replace[T comparable](into *T, value T) {
	if value != *new(T) {
		*into = value
	}
}

// replaceList sets *into to value unless value is nil, so an empty list clears it.
func replaceList[T any](into *[]T, value []T) {
	if value != nil {
		*into = value
	}
}

func phraseIf(condition bool, phrase string) []string {
	if !condition {
		return nil
	}
	return []string{phrase}
}
