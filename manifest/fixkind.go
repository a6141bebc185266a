package manifest

// FixKind names a kind of remedy. Programs match on it; docs/reference/findings.md lists each.
type FixKind string

// Kinds of fix that change what is installed on the machine.
const (
	FixInstallDriver  FixKind = "install-driver"
	FixUpdateDriver   FixKind = "update-driver"
	FixRollBackDriver FixKind = "roll-back-driver"
	FixRemoveDriver   FixKind = "remove-driver"
	FixInstallLoader  FixKind = "install-loader"
	FixInstallLibrary FixKind = "install-library"
	FixKernelModule   FixKind = "kernel-module"
	FixRestart        FixKind = "restart"
)

// Kinds of fix that let an application reach a driver which is installed already.
const (
	FixRegisterDriver FixKind = "register-driver"
	FixRemoveEntry    FixKind = "remove-entry"
	FixSetVariables   FixKind = "set-variables"
	FixUnsetVariable  FixKind = "unset-variable"
	FixEditSettings   FixKind = "edit-settings"
	FixGrantAccess    FixKind = "grant-access"
	FixContainer      FixKind = "container"
	FixSandbox        FixKind = "sandbox"
)

// Kinds of fix that are commands of clresolve's own.
const (
	FixRun          FixKind = "run"
	FixRepair       FixKind = "repair"
	FixWithRuntime  FixKind = "with-runtime"
	FixReinstall    FixKind = "reinstall"
	FixChooseDevice FixKind = "choose-device"
)

// Kinds of fix for when nothing on the machine is known to help. JSON gives FixOther for an empty kind.
const (
	FixInvestigate   FixKind = "investigate"
	FixOtherBuild    FixKind = "other-build"
	FixOtherHardware FixKind = "other-hardware"
	FixOther         FixKind = "other"
)
