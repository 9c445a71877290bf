package kind

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

func TestEverySupportedVersionHasAnOfficialImage(t *testing.T) {
	for minor := 21; minor <= binaries.Default.Minor; minor++ {
		wanted, err := binaries.ParseVersion(fmt.Sprint("1.", minor))
		require.NoError(t, err)
		tagged, err := TaggedVersion(officialImage(wanted))
		require.NoError(t, err)
		assert.True(t, wanted.Covers(tagged), "%s gets %s", wanted, tagged)
	}
}

func TestANameKeepsItsRegistry(t *testing.T) {
	for _, name := range []string{"localhost/node", "example.com/node", "host:5000/node"} {
		assert.Equal(t, name, qualified(name))
	}
}

func TestConfigSuitsTheImage(t *testing.T) {
	for version, hasGate := range map[string]bool{"v1.31.14": false, "v1.32.11": true} {
		image := nodeImage{name: "node"}
		image.version, _ = binaries.ParseVersion(version)
		config, err := (&kindCluster{image: image}).kindConfig(size{workers: 1}, "/shared")
		require.NoError(t, err)
		assert.Equal(t, hasGate, strings.Contains(strings.Join(config.KubeadmConfigPatches, ""), "KubeletCrashLoopBackOffMax"),
			"a kubelet exits on a gate that it does not know")
		assert.Contains(t, strings.Join(config.ContainerdConfigPatches, ""), "config_path")
	}
}

func TestTooFewInotifyInstancesAreNamed(t *testing.T) {
	assert.NoError(t, checkInotify("128\n", 2))
	assert.NoError(t, checkInotify("", 20))
	assert.ErrorContains(t, checkInotify("128\n", 5), "sysctl fs.inotify.max_user_instances=512")
}
