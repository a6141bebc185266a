package problem

import (
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// Subjects that many kinds share.
const (
	card     = "{card}"
	driver   = "{driver in full}"
	entry    = "{entry}"
	loader   = "{loader}"
	computer = "This computer"
)

func kind(code manifest.Code, rank Rank, subject, says string, more ...string) *Kind {
	return &Kind{Code: code, Rank: rank, Subject: subject, Says: says, More: strings.Join(more, " ")}
}

func note(k *Kind) *Kind {
	k.Harm = Harmless
	return k
}

func remark(code manifest.Code, subject, says string) *Kind {
	return &Kind{Code: code, Subject: subject, Says: says, Remark: true}
}

// byOutcome is for a kind whose code depends on the problem's Outcome. See Problem.Code.
const byOutcome manifest.Code = ""

// Kinds of problem with the hardware.
var (
	ReservedForVM = note(kind(manifest.CodeModuleMismatch, RankLimit, card, "is set aside for a virtual machine ({name})"))
	UnknownCard   = kind(manifest.CodeDriverMissing, RankLimit, card, "has no OpenCL driver here, and clresolve does not know whether one exists")
	NoDoubles     = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "has no double precision in hardware"))
	NotOnMacOS    = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "is not offered by macOS for OpenCL, and there is no other driver for it"))
	LimitOnMacOS  = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "{shortfalls} under macOS, which has no other driver for it"))
	CardTooOld    = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "is too old for any OpenCL driver that is still maintained"))
	VersionLimit  = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "can offer no more than OpenCL {have}"))
	NoBetterOffer = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "{shortfalls}, and no driver gives it enough"))
	PrebuiltOnly  = note(kind(manifest.CodeHardwareIncapable, RankLimit, card, "has no compiler, so it runs only kernels that were built for it beforehand"))
)

// Kinds of problem with a card's kernel driver.
var (
	AwaitsRestart      = kind(manifest.CodeModuleMismatch, RankCard, card, "has a new driver that Windows starts only after a restart")
	CardDisabled       = kind(manifest.CodeModuleMismatch, RankCard, card, "is disabled in Device Manager")
	CardStopped        = kind(manifest.CodeModuleMismatch, RankCard, card, "is not running: Device Manager shows code {name}, as {have}")
	BasicDisplay       = kind(manifest.CodeDriverMissing, RankCard, card, "runs on Microsoft's basic display driver, which has no OpenCL")
	NvidiaUnderWSL     = kind(manifest.CodeDriverMissing, RankCard, card, "has CUDA under WSL2, but NVIDIA offers no OpenCL there", "No Linux driver changes that.")
	NoKernelDriver     = kind(manifest.CodeModuleMismatch, RankCard, card, "has no kernel driver running")
	OnNouveau          = kind(manifest.CodeModuleMismatch, RankCard, card, "runs on the nouveau kernel driver, and NVIDIA's OpenCL needs NVIDIA's own")
	ModuleVersion      = kind(manifest.CodeModuleMismatch, RankCard, card, "NVIDIA's kernel module is version {have}, but its OpenCL library is {want}", "They must be the same.")
	ModuleKind         = kind(manifest.CodeModuleMismatch, RankCard, card, "works only with NVIDIA's {want} kernel module, and the other one is loaded")
	ModuleUnloaded     = kind(manifest.CodeModuleMismatch, RankCard, card, "NVIDIA's driver is installed, but its kernel module is not loaded")
	ModuleNotBuilt     = kind(manifest.CodeModuleMismatch, RankCard, card, "NVIDIA's driver is installed, but has no module for the running kernel, {have}")
	ModuleUnsigned     = kind(manifest.CodeModuleMismatch, RankCard, card, "NVIDIA's kernel module is built but not loaded, and Secure Boot is on")
	BlockedByOtherCard = kind(manifest.CodeDriverUnsuitable, RankLimit, card, "needs NVIDIA's driver in {want}, and {other card} beside it needs {have}", "One NVIDIA driver serves all the cards, so a change would cost you that one.")
	NoUVM              = kind(manifest.CodeModuleMismatch, RankCard, card, "NVIDIA's module for computing, nvidia_uvm, is not loaded")
)

// Kinds of problem with device files.
var (
	NodeClosed    = kind(manifest.CodeDevicePermission, RankCard, card, "is closed to this user, who may not open {any name}")
	NodeAbsent    = kind(manifest.CodeDevicePermission, RankCard, card, "has no device file: there is no {any name}")
	NodeNotPassed = kind(manifest.CodeDevicePermission, RankCard, card, "was not passed to this container: there is no {any name}")
	CardNotPassed = note(kind(manifest.CodeDevicePermission, RankCard, card, "belongs to the host, and seems not to have been passed to this container"))
)

// Kinds of problem with the choice of driver for a card.
var (
	DriverMissing      = kind(manifest.CodeDriverMissing, RankCard, card, "has no OpenCL driver installed")
	NotInFolder        = kind(manifest.CodeDriverMissing, RankCard, card, "has no OpenCL driver among those that {name} names")
	OnlyInSystemFolder = kind(manifest.CodeDriverMissing, RankDriver, card, NotInFolder.Says)
	OnlyDisplayDriver  = kind(manifest.CodeDriverMissing, RankCard, card, "has a display driver ({have}) whose OpenCL part is missing")
	NotInContainer     = kind(manifest.CodeDriverMissing, RankCard, card, "has no OpenCL library in this container")
	OnlyNouveau        = kind(manifest.CodeDriverMissing, RankCard, card, "runs on the nouveau kernel driver, and NVIDIA's own driver, which has OpenCL, is not installed")
	OnlyModule         = kind(manifest.CodeDriverMissing, RankCard, card, "has NVIDIA's kernel driver, but its OpenCL part, a separate package, is not installed")
	BestDriverMissing  = kind(manifest.CodeDriverMissing, RankCard, card, "lacks {want}, and no other driver shows it")
	WrongDriver        = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed, but does not support this card")
	ReleaseLacksCard   = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed, but its release {have} does not cover this card", "The card needs {want}.")
	ReleaseMayLackCard = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed, but its release {have} is probably too old for this card")
	ReleaseLacksFP64   = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed, but its release {have} has no double precision")
	MovedToLegacy      = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed but turns this card down", "Its generation has moved to a legacy line of that driver.")
	KnownFault         = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} {fault}")
	PartMissing        = kind(manifest.CodeDriverUnloadable, RankCard, card, "{Driver} shows no device, as it needs {part}")
	NoDeviceWithLog    = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed but shows no device for this card")
	MayBeOlder         = kind(manifest.CodeDriverUnsuitable, RankCard, card, NoDeviceWithLog.Says, "It may be older than the card, which needs {want}.")
	Silent             = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Driver} is installed but shows no device for this card, and does not say why")
	DriverIsLimit      = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Family} {shortfalls}", "The card can do more; the driver is the limit.")
	DriverDenied       = kind(manifest.CodeDriverUnsuitable, RankCard, card, "{Family} {shortfalls}", "Another driver can serve the card.")
	KnownBad           = kind(manifest.CodeDriverKnownBad, RankCleanup, card, "{Driver} {fault}")
)

// Kinds of problem with a driver's library.
var (
	DriverFails          = kind(byOutcome, RankDriver, driver, "{outcome}")
	DriverFatal          = kind(byOutcome, RankDriver, driver, "{outcome}", "It takes down every OpenCL program, even one that wants another device.")
	DriverUnderLimit     = kind(byOutcome, RankDriver, driver, "{outcome}", "The likely cause is the limit of {have} on address space (ulimit -v), and not the driver.")
	OldLibstdcxx         = kind(byOutcome, RankDriver, driver, "{outcome}", "The libstdc++ in use is older than the driver needs.")
	NeedsOwnCXX          = kind(manifest.CodeDriverUnloadable, RankDriver, driver, "does not load once the system's libstdc++ has, as it needs a newer one", "C++ programs and most of Python's OpenCL packages do not see it.")
	OldAppLibstdcxx      = kind(byOutcome, RankDriver, driver, "{outcome}", "The application's own libstdc++ is older than the driver needs.")
	OtherWordSize        = kind(byOutcome, RankDriver, driver, "{outcome}", "It is built for another word size or processor than the application.")
	CrashedLately        = kind(manifest.CodeDriverKnownBad, RankCleanup, driver, "loads here, but Windows saw {name} crash in it on {have}", "A fault of that program can also end there.")
	Conflict             = kind(manifest.CodeDriverConflict, RankDriver, "{drivers}", "each work alone, but fail when one program loads them together")
	LikelyConflict       = kind(manifest.CodeDriverConflict, RankDriver, "{drivers}", "each work alone, but can crash a program that loads both")
	UnregisteredConflict = kind(manifest.CodeDriverConflict, RankDriver, driver, "works, but is best left unregistered: it can crash a program that also loads {name}")
	SecondCopy           = kind(manifest.CodeDriverConflict, RankDriver, driver, "shows no device while a second copy of it is registered")
)

// Kinds of problem with a variable.
var (
	CardMasked     = kind(manifest.CodeDriverDisabled, RankReach, card, "is hidden by {name}={have}")
	DriverMasked   = kind(manifest.CodeDriverDisabled, RankReach, "the device of {driver}", CardMasked.Says)
	CardNotEnabled = kind(manifest.CodeDriverDisabled, RankCard, card, "{Driver} is installed, but shows no device until RUSTICL_ENABLE names one")
	CardDoublesOff = kind(manifest.CodeDriverDisabled, RankCard, card, "{Family} keeps double precision switched off unless it is asked")
	NotEnabled     = kind(manifest.CodeDriverDisabled, RankDriver, driver, "is installed, but shows no device until RUSTICL_ENABLE names one")
	WronglyEnabled = kind(manifest.CodeDriverDisabled, RankDriver, driver, "is installed, but {name}={have} does not switch this device on")
	NeedsVariables = kind(manifest.CodeDriverDisabled, RankDriver, driver, "shows its device only with {names} set")
	FeaturesOff    = kind(manifest.CodeDriverDisabled, RankDriver, driver, "keeps {names} switched off unless it is asked")
	NoCache        = kind(manifest.CodeDriverDisabled, RankDriver, driver, "shows no device, as it cannot write its cache in this user's home folder")
	FolderReplaced = kind(manifest.CodeDriverHidden, RankSystemFolder, "{name}", "replaces the system's folder of drivers, which offers {names}")
	LaunchNarrows  = kind(manifest.CodeDriverHidden, RankReach, "the launch that this runs in", "shows {have}")
	CardWithheld   = note(kind(manifest.CodeDriverHidden, RankCleanup, card, "is left out of the launch that this runs in"))
	FolderUnneeded = note(kind(manifest.CodeDriverHidden, RankCleanup, "{name}", FolderReplaced.Says))
)

// Kinds of problem with an ICD entry.
var (
	EntryOtherBits  = kind(manifest.CodeICDMalformed, RankDriver, entry, "is for programs of the other word size: 32-bit and 64-bit programs cannot share a driver")
	EntryUnreadable = kind(manifest.CodeICDMalformed, RankDriver, entry, "cannot be read by this user")
	EntryCR         = kind(manifest.CodeICDMalformed, RankCleanup, entry, "has a Windows line ending (a carriage return), which loaders take for part of the library's name")
	EntryBlank      = kind(manifest.CodeICDMalformed, RankCleanup, entry, "has a stray blank, which loaders take for part of the library's name")
	EntryBOM        = kind(manifest.CodeICDMalformed, RankCleanup, entry, "starts with a byte-order mark, which loaders take for part of the library's name")
	EntryExtraLines = kind(manifest.CodeICDMalformed, RankCleanup, entry, "has more than one line, and this loader takes them all for the library's name")
	EntryEmpty      = kind(manifest.CodeICDMalformed, RankCleanup, entry, "is empty, so it names no driver")
	EntryDisabled   = kind(manifest.CodeICDMalformed, RankCleanup, entry, "is disabled: its value is not the DWORD 0")
	EntryMalformed  = kind(manifest.CodeICDMalformed, RankCleanup, entry, "is malformed")
	EntryOffPath    = kind(manifest.CodeICDDangling, RankCleanup, entry, "names {name}, which is not on the library search path", "It lies in {have}.")
	EntryDangling   = kind(manifest.CodeICDDangling, RankCleanup, entry, "names {name}, which does not exist")
	EntryRepeated   = kind(manifest.CodeICDDuplicate, RankCleanup, "{driver}", "is registered {have} times", "Some loaders then list each of its devices as often, which crashes some programs.")
	Unregistered    = kind(manifest.CodeDriverUnregistered, RankDriver, driver, "is installed and works, but no ICD entry tells the loader about it")
)

// Kinds of problem with the loader.
var (
	LoaderMissing    = kind(manifest.CodeLoaderMissing, RankLoader, loader, "is not installed, so no program can reach a driver")
	LoaderMissingSO  = kind(manifest.CodeLoaderMissing, RankLoader, loader, "is not installed: there is no libOpenCL.so.1, so no program can reach a driver")
	LoaderMissingDLL = kind(manifest.CodeLoaderMissing, RankLoader, loader, "is missing: there is no OpenCL.dll, so no program can reach a driver")
	OwnLoaderMissing = kind(manifest.CodeLoaderMissing, RankLoader, loader, "is missing: there is no {name}")
	LoaderUnloadable = kind(manifest.CodeLoaderMissing, RankLoader, loader, "{outcome}")
	LoaderFails      = kind(byOutcome, RankLoader, loader, "{outcome}, and no single driver is to blame")
	LoaderAgeUnknown = kind(manifest.CodeNeedUnknown, RankReach, loader, "may or may not have the functions of OpenCL {want}")
	LoaderTooOld     = kind(manifest.CodeLoaderTooOld, RankLoader, loader, "has only the functions of OpenCL {have}, and this build calls those of {want}")
	OwnLoaderTooOld  = kind(manifest.CodeLoaderTooOld, RankLoader, loader, LoaderTooOld.Says, "The system's loader, at {name}, would do.")
)

// Kinds of problem in which the loader does not find a driver that works.
var (
	PrefixElevated    = note(kind(manifest.CodeDriverHidden, RankDriver, driver, "is installed in the prefix, but the loader takes no such driver for an administrator"))
	PrefixUnreachable = note(kind(manifest.CodeDriverHidden, RankDriver, driver, "is installed in the prefix, but {loader} cannot be given another driver"))
	PrefixNeedsRun    = note(kind(manifest.CodeDriverHidden, RankDriver, driver, "is installed in the prefix, which only `clresolve run` and `clresolve env` show to an application"))
	RegistryCutShort  = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but {name}")
	CondaInactive     = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but the loader sees it only once the conda environment is activated")
	RouteTooNew       = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but {loader} is too old to find a driver that is registered in this way")
	BehindFramework   = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but Apple's OpenCL framework loads no other driver")
	VariableElevated  = kind(manifest.CodeDriverHidden, RankDriver, driver, "is named only in {name}, which the loader ignores for an administrator")
	VariableIgnored   = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but only {name} names it, and this loader ignores that variable")
	OtherFolder       = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but {loader} does not look in {name}")
	CondaMoved        = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but the conda environment's loader looks in {name}, as it does once an environment is moved or copied")
	CondaHides        = kind(manifest.CodeDriverHidden, RankDriver, driver, "works, but the conda environment's own loader does not see the system's drivers")
	LeftOut           = kind(manifest.CodeDriverHidden, RankDriver, driver, "is registered and works alone, but {loader} leaves it out")
	PlatformHidden    = kind(manifest.CodeDriverHidden, RankDriver, "{name}", "works, but {loader} does not see it")
)

// Kinds of problem with a device that is listed, and with its test kernel.
var (
	Unavailable        = kind(manifest.CodeDriverUnsuitable, RankCard, card, "is listed by {driver} as not available")
	NoCompiler         = kind(manifest.CodeDriverUnsuitable, RankCard, card, "cannot build kernels, as {driver} has no compiler")
	KernelFails        = kind(byOutcome, RankCard, card, "is listed by {driver}, but a test kernel {outcome}")
	KernelUnderLimit   = kind(byOutcome, RankCard, card, KernelFails.Says, DriverUnderLimit.More)
	BuildFault         = kind(byOutcome, RankCard, card, "cannot build kernels: {driver} {fault}")
	CompilerIncomplete = kind(byOutcome, RankCard, card, "cannot build kernels: the compiler of {driver} needs {part}")
	NeedUnmet          = kind(manifest.CodeNeedUnmet, RankListed, card, "{shortfalls}")
	NeedUnknown        = kind(manifest.CodeNeedUnknown, RankReach, card, "{shortfalls}")
)

// Kinds of problem for a program that does not run as the user's shell does.
var (
	LoaderNameMissing    = kind(manifest.CodeLoaderMissing, RankLoader, "{name}", "opens the OpenCL loader as {want}, and there is no file of that name")
	CallerTooNew         = kind(manifest.CodeLoaderTooOld, RankLoader, "{name}", "calls functions of OpenCL {want}, and the loader that it finds, {names}, has only those of {have}")
	LoaderShadowed       = kind(manifest.CodeLoaderTooOld, RankLoader, "{name}", CallerTooNew.Says, "That one shadows a newer loader.")
	ServiceDenied        = kind(manifest.CodeDevicePermission, RankDriver, card, "works for you, but is closed to the service account {name}, which may not open {any name}")
	ServiceLacksVariable = kind(manifest.CodeDriverDisabled, RankDriver, card, "works in this shell, where {want} is set, but {name} does not inherit that")
	ServiceWithoutGPU    = kind(manifest.CodeConfined, RankDriver, card, "works for you, but {name} is installed as a Windows service, and so uses no GPU")
	FlatpakStale         = kind(manifest.CodeModuleMismatch, RankDriver, "Flatpak", "has no copy of NVIDIA's libraries for the loaded module, {have}, so its applications find no NVIDIA device")
	SandboxHasNoGPU      = kind(manifest.CodeDevicePermission, RankDriver, "the {have} {name}", "is not allowed to open the GPU")
	SandboxHidesDriver   = kind(manifest.CodeDriverHidden, RankDriver, "the {have} {name}", "does not see {driver}, which lies outside its sandbox")
	KnownConflict        = kind(manifest.CodeDriverConflict, RankCleanup, driver, "{fault}")
	LayeredDuplicate     = kind(manifest.CodeDriverConflict, RankCleanup, driver, "lists {names} a second time, through another API and with fewer features", "Some programs pick that copy, or crash on it.")
)

// Kinds of problem with what a unit or a sandbox withholds.
var (
	NeedsFolder           = kind(manifest.CodeConfined, RankReach, driver, "fails because it may not {denied}")
	FailsUnderConfinement = kind(manifest.CodeConfined, RankReach, driver, "{outcome}", "The likely cause is that it may not {denied}.")
	IdleUnderConfinement  = kind(manifest.CodeConfined, RankReach, driver, "shows no device", FailsUnderConfinement.More)
	ServiceConfined       = kind(manifest.CodeConfined, RankDriver, card, "works for you, but not for {name}, whose unit does not let {driver} {denied}")
	ServiceMayBeConfined  = kind(manifest.CodeConfined, RankDriver, card, "works for you, but may not for {name}, whose unit does not let {driver} {denied}",
		"Some drivers need to, and it could not be tried whether this one does.")
)

// Kinds of problem of a process that lacks a device which works outside it.
var (
	LostToVariables   = kind(manifest.CodeDriverDisabled, RankReach, "{name}", "works for you, but not for this process, which {have}")
	LostToConfinement = kind(manifest.CodeConfined, RankReach, "{name}", "works for you, but not for this process, which may not {denied}")
	LostFromView      = kind(manifest.CodeConfined, RankReach, "{name}", "works for you, but not for this process, whose mounts hide {have}")
	LostToMounts      = kind(manifest.CodeConfined, RankReach, "{name}", "works for you, but not under the confinement of this process")
	LostElsewhere     = kind(manifest.CodeDriverHidden, RankReach, "{name}", "works for you, but not for this process", "{have}")
)

// Kinds of problem that a driver's message in a paste shows.
var (
	PastedFault    = kind(manifest.CodeDriverUnsuitable, RankDriver, "{name}", "{fault}")
	PastedCrash    = kind(byOutcome, RankFatalDriver, "A driver", "{outcome}", "The text does not say which.")
	PastedMissing  = kind(manifest.CodeDriverUnloadable, RankDriver, "A driver", "does not load: it needs {name}, which was not found")
	PastedDangling = kind(manifest.CodeICDDangling, RankDriver, "An ICD file", "names {name}, which was not found")
)

// Kinds of problem with the machine as a whole.
var (
	NoDriver         = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "has no OpenCL driver")
	NoDriverNorGPU   = kind(manifest.CodeDriverMissing, RankNoDriver, computer, NoDriver.Says, "It has no GPU either.")
	NoDriverForNeeds = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "has no OpenCL driver for {want}")
	NoDriverInFolder = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "has no OpenCL driver registered in {have}, where {name} sends the loader")
	NoDeviceOnMacOS  = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "has no OpenCL device: macOS offers none here, as is usual in a virtual machine")
	NoOtherDevice    = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "has no other OpenCL device")
	NoOtherNorGPU    = kind(manifest.CodeDriverMissing, RankNoDriver, computer, NoOtherDevice.Says, NoDriverNorGPU.More)
	OnlyIdleDrivers  = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "has no OpenCL device: no installed driver finds hardware of its own")
	PasteShowsNone   = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "shows no OpenCL platform", "The text does not say whether a driver is absent or fails to load.")
	PasteShowsNoMore = kind(manifest.CodeDriverMissing, RankNoDriver, computer, "shows no other OpenCL device", PasteShowsNone.More)
)

// Remarks are lines in a report's causes that are not findings.
var (
	Works        = remark("", card, "works")
	MeetsNeeds   = remark("", card, "meets the needs")
	IsSimulator  = remark("", card, "is a simulator, which is used only when it is chosen by name")
	OutOfReach   = remark("", card, "works by itself, but cannot be reached until that is put right")
	FallsShort   = remark(manifest.CodeNeedUnmet, card, "{shortfalls}")
	MayFallShort = remark(manifest.CodeNeedUnknown, card, "{shortfalls}")
	NoGPU        = remark(manifest.CodeHardwareIncapable, computer, "has no GPU")
	CardsUnknown = remark("", "The graphics cards", "could not be listed, so there may be a GPU that lacks its driver")
)
