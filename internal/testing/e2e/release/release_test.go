// Package release_test installs the product as its users do: outside the checkout, into an empty home.
package release_test

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"

	"terraform-provider-ipam/internal/testing/testenv"
)

const (
	version  = "1.2.3"
	platform = runtime.GOOS + "_" + runtime.GOARCH
	release  = "terraform-provider-ipam_" + version
)

func TestMakeInstall(t *testing.T) {
	user := newUser(t)
	user.run(user.clone(), "make", "install")

	if got := user.run(user.home, filepath.Join(user.home, ".local/bin/ipam"), "--version"); !strings.Contains(got, version) {
		t.Errorf("ipam --version printed %q, want the tag's %s", got, version)
	}
	user.requireProviderWorks()
}

func TestMakeDist(t *testing.T) {
	publisher := newUser(t)
	clone := publisher.clone()
	buildForHostOnly(t, filepath.Join(clone, ".goreleaser.yml"))
	publisher.run(clone, "make", "dist")

	dist, archive := filepath.Join(clone, "dist"), release+"_"+platform+".zip"
	sums := read(t, filepath.Join(dist, release+"_SHA256SUMS"))
	for _, name := range []string{archive, release + "_manifest.json"} {
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, filepath.Join(dist, name)))), name); !strings.Contains(sums, line) {
			t.Errorf("want %q in the checksums:\n%s", line, sums)
		}
	}
	content := read(t, filepath.Join(dist, archive))

	t.Run("the controller's image", func(t *testing.T) { requireImageWorks(t, dist) })
	t.Run("copied to the plugin directory", func(t *testing.T) {
		user := newUser(t)
		write(t, filepath.Join(user.home, ".terraform.d/plugins", testenv.ProviderSource, archive), content)
		user.requireProviderWorks()
	})
	t.Run("in a team's mirror", func(t *testing.T) {
		user, mirror := newUser(t), t.TempDir()
		write(t, filepath.Join(mirror, testenv.ProviderSource, archive), content)
		// Without the guide's "direct" block, which this provider does not use.
		write(t, filepath.Join(user.home, ".terraformrc"), fmt.Sprintf(
			"provider_installation {\n  filesystem_mirror {\n    path = %q\n    include = [\"terraform.local/*/*\"]\n  }\n}\n", mirror))
		user.requireProviderWorks()
	})
	t.Run("unpacked as the command", func(t *testing.T) {
		user := newUser(t)
		files, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
		require.NoError(t, err)
		require.NoError(t, os.CopyFS(user.home, files))
		command := filepath.Join(user.home, "ipam")
		require.NoError(t, os.Rename(filepath.Join(user.home, "terraform-provider-ipam_v"+version), command))
		if got := user.run(user.home, command, "--version"); !strings.Contains(got, version) {
			t.Errorf("ipam --version printed %q, want %s", got, version)
		}
	})
}

// buildForHostOnly spares the test the cross-compilations, of the provider and of the controller.
func buildForHostOnly(t *testing.T, configFile string) {
	t.Helper()
	config, targets := read(t, configFile), regexp.MustCompile(`targets: \[.*\]`)
	if !strings.Contains(targets.FindString(config), platform) {
		t.Fatalf("%s does not build for %s", configFile, platform)
	}
	write(t, configFile, targets.ReplaceAllString(config, "targets: ["+platform+"]"))
}
