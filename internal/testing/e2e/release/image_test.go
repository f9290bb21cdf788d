package release_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
)

type descriptor struct {
	Digest      string
	Size        int
	Annotations map[string]string
}

// requireImageWorks follows the archive's digests as a container runtime does, and runs its entry point.
func requireImageWorks(t *testing.T, dist string) {
	user, layout, rootfs := newUser(t), t.TempDir(), t.TempDir()
	release := filepath.Join(dist, "ipam-controller_"+version+"_"+platform)
	user.run(layout, "tar", "-xf", release+".oci.tar")
	blob := func(d descriptor) string {
		path := filepath.Join(layout, "blobs", strings.Replace(d.Digest, ":", "/", 1))
		content := read(t, path)
		require.Equal(t, "a blob", fmt.Sprintf("sha256:%x %d", sha256.Sum256([]byte(content)), len(content)), fmt.Sprint(d.Digest, " ", d.Size))
		return path
	}
	image := require.JSON[struct{ Manifests []descriptor }](t, read(t, filepath.Join(layout, "index.json"))).Manifests[0]
	manifest := require.JSON[struct {
		Config descriptor
		Layers []descriptor
	}](t, read(t, blob(image)))
	config := require.JSON[struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}](t, read(t, blob(manifest.Config))).Config
	user.run(rootfs, "tar", "-xzf", blob(manifest.Layers[0]))

	require.Equal(t, "the user", config.User, "65532:65532")
	require.Text(t, user.run(rootfs, filepath.Join(rootfs, config.Entrypoint[0]), "--version"), version)
	require.Text(t, read(t, filepath.Join(dist, "ipam-components.yaml")), "image: "+image.Annotations["io.containerd.image.name"]+"\n")
	require.Text(t, read(t, filepath.Join(dist, "metadata.yaml")), "major: 1, minor: 2, contract: v1beta2")
	require.Text(t, user.run(dist, "tar", "-tzf", release+".tar.gz"), "ipam-controller")
}
