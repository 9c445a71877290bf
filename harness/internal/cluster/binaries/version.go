package binaries

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

const (
	oldestMinor = 21
	anyPatch    = -1
)

// Version is a supported release of Kubernetes 1, or any patch of a minor one.
type Version struct{ Minor, patch int }

// Default is KubernetesVersion.
var Default, _ = readVersion(KubernetesVersion)

var (
	versionText = regexp.MustCompile(`^v?1\.(\d{1,3})(?:\.(\d{1,3}))?$`)
	// buildSuffix is what distributions add, such as -eks-49c6de4 or +k3s1.
	buildSuffix = regexp.MustCompile(`[-+].*`)
)

// ParseVersion reads 1.24 or v1.24.3, and refuses a version that is not supported.
func ParseVersion(text string) (Version, error) {
	v, ok := readVersion(strings.TrimSpace(text))
	switch {
	case !ok:
		return Version{}, fmt.Errorf("%q is not a version of Kubernetes, such as 1.24 or v1.24.3", text)
	case v.Minor < oldestMinor || v.Minor > Default.Minor:
		return Version{}, fmt.Errorf("version %s of Kubernetes is not supported; use 1.%d to 1.%d", v, oldestMinor, Default.Minor)
	}
	return v, nil
}

// ParseBuild is ParseVersion for what a program or a node image says of itself.
func ParseBuild(text string) (Version, error) {
	return ParseVersion(buildSuffix.ReplaceAllString(text, ""))
}

func readVersion(text string) (v Version, ok bool) {
	parts := versionText.FindStringSubmatch(text)
	if parts == nil {
		return v, false
	}
	v.Minor, _ = strconv.Atoi(parts[1])
	if v.patch = anyPatch; parts[2] != "" {
		v.patch, _ = strconv.Atoi(parts[2])
	}
	return v, true
}

// VersionOf asks a Kubernetes program for its version.
func VersionOf(ctx context.Context, program string) (Version, error) {
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return Version{}, fmt.Errorf("%s --version: %w", program, err)
	}
	return ParseBuild(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
}

// IsExact reports whether v names one patch.
func (v Version) IsExact() bool { return v.patch != anyPatch }

// Covers reports whether the release other is one that v stands for.
func (v Version) Covers(other Version) bool {
	return v == other || v.Minor == other.Minor && !v.IsExact()
}

func (v Version) String() string {
	if !v.IsExact() {
		return fmt.Sprintf("1.%d", v.Minor)
	}
	return fmt.Sprintf("v1.%d.%d", v.Minor, v.patch)
}
