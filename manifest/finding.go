package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// Code names a kind of finding. Programs match on it; docs/reference/findings.md explains each.
type Code string

// Codes for what is wrong with a machine.
const (
	CodeLoaderMissing      Code = "loader-missing"
	CodeLoaderTooOld       Code = "loader-too-old"
	CodeDriverMissing      Code = "driver-missing"
	CodeDriverUnregistered Code = "driver-unregistered"
	CodeDriverHidden       Code = "driver-hidden"
	CodeDriverDisabled     Code = "driver-disabled"
	CodeDriverUnsuitable   Code = "driver-unsuitable"
	CodeDriverUnloadable   Code = "driver-unloadable"
	CodeDriverCrashed      Code = "driver-crashed"
	CodeDriverHung         Code = "driver-hung"
	CodeDriverConflict     Code = "driver-conflict"
	CodeDriverKnownBad     Code = "driver-known-bad"
	CodeICDDangling        Code = "icd-dangling"
	CodeICDMalformed       Code = "icd-malformed"
	CodeICDDuplicate       Code = "icd-duplicate"
	CodeModuleMismatch     Code = "module-mismatch"
	CodeDevicePermission   Code = "device-permission"
	CodeSelftestFailed     Code = "selftest-failed"
	CodeHardwareIncapable  Code = "hardware-incapable"
)

// Codes for choosing versions, builds and devices.
const (
	CodeNeedUnmet        Code = "need-unmet"
	CodeNeedUnknown      Code = "need-unknown"
	CodeKernelFailed     Code = "kernel-failed"
	CodeYanked           Code = "yanked"
	CodeFallbackChosen   Code = "fallback-chosen"
	CodeDeviceGone       Code = "device-gone"
	CodeChoiceUnenforced Code = "choice-unenforced"
	CodeVersionConflict  Code = "version-conflict"
	CodeNotFound         Code = "not-found"
)

// Codes for programs.
const (
	CodeProgramCrashed Code = "program-crashed"
	CodeProgramHung    Code = "program-hung"
	CodeCallFailed     Code = "call-failed"
	CodeConfined       Code = "confined"
	CodeRestartNeeded  Code = "restart-needed"
	CodeProofFailed    Code = "proof-failed"
	CodeSelectorStale  Code = "selector-stale"
)

// Codes for files, downloads and prefixes.
const (
	CodeManifestInvalid   Code = "manifest-invalid"
	CodeManifestDoubtful  Code = "manifest-doubtful"
	CodeArtifactMismatch  Code = "artifact-mismatch"
	CodeReleaseChanged    Code = "release-changed"
	CodeDownloadFailed    Code = "download-failed"
	CodePackageManager    Code = "package-manager"
	CodeDigestMismatch    Code = "digest-mismatch"
	CodeSignatureInvalid  Code = "signature-invalid"
	CodeArchiveUnsafe     Code = "archive-unsafe"
	CodePrefixUnavailable Code = "prefix-unavailable"
	CodeFileModified      Code = "file-modified"
	CodeSchemaUnsupported Code = "schema-unsupported"
	CodeUsage             Code = "usage"
	CodeInternal          Code = "internal"
)

// Severity says how much a finding matters to the question that was asked.
type Severity string

// An error is a reason for failure, a warning deserves a look, and a note is harmless.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityNote    Severity = "note"
)

// Confidence says how far a fix can be trusted.
type Confidence string

// A verified fix was tried on this machine, a documented one has a source, an unconfirmed one has neither.
const (
	Verified    Confidence = "verified"
	Documented  Confidence = "documented"
	Unconfirmed Confidence = "unconfirmed"
)

// Finding is one thing worth telling a user, with its evidence and its remedies, best first.
// Its text may quote manifests and drivers, so escape it for wherever it is shown.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Fixes    []Fix    `json:"fixes"`

	Plugin string `json:"plugin,omitempty"`
	Device string `json:"device,omitempty"`
	// ICD is the file or registry entry that the finding concerns.
	ICD    string `json:"icd,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Fix is one remedy: run the commands, then start the application with the variables.
type Fix struct {
	Kind FixKind `json:"kind"`
	// Summary is an imperative sentence that starts in lower case, to follow "Fix: ".
	Summary  string            `json:"summary"`
	Commands []Command         `json:"commands"`
	Env      map[string]string `json:"env"`
	// Root is whether the commands need an administrator.
	Root       bool       `json:"root"`
	Confidence Confidence `json:"confidence"`
	// TriedOn says what a verified fix was tried on, if that was more than the probe.
	TriedOn TriedOn `json:"tried_on,omitempty"`
}

// TriedOn is what a fix for a watched program was seen to mend.
type TriedOn string

// A fix mended a replay of the step that failed, or the program itself.
const (
	OnReplay  TriedOn = "replay"
	OnProgram TriedOn = "program"
)

// Error is a failure that users can act on. Its first error finding says what kind it is.
type Error struct {
	Findings []Finding
	cause    error
}

// Errorf returns an Error with one finding. It wraps a cause given with %w.
func Errorf(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Findings: []Finding{{Code: code, Severity: SeverityError, Summary: cause.Error()}}, cause: cause}
}

// WithFix adds a documented remedy to the first finding and returns e.
func (e *Error) WithFix(summary string, commands ...Command) *Error {
	first := &e.Findings[0]
	first.Fixes = append(first.Fixes, Fix{Summary: summary, Commands: commands, Confidence: Documented})
	return e
}

// Code returns the code of the first error finding.
func (e *Error) Code() Code {
	if i := slices.IndexFunc(e.Findings, func(f Finding) bool { return f.Severity == SeverityError }); i >= 0 {
		return e.Findings[i].Code
	}
	return CodeInternal
}

// Error lists the error findings, one a line.
func (e *Error) Error() string {
	var lines []string
	for _, f := range e.Findings {
		switch {
		case f.Severity != SeverityError:
		case f.Line > 0:
			lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", f.File, f.Line, f.Column, f.Summary))
		default:
			lines = append(lines, f.Summary)
		}
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the cause, if any.
func (e *Error) Unwrap() error { return e.cause }

// IsError reports whether the finding is a reason for failure.
func (f Finding) IsError() bool { return f.Severity == SeverityError }

// AsWarnings returns a copy of findings that do not make the request fail, with their errors lowered.
func AsWarnings(findings []Finding) []Finding {
	lowered := slices.Clone(findings)
	for i := range lowered {
		if lowered[i].IsError() {
			lowered[i].Severity = SeverityWarning
		}
	}
	return lowered
}
