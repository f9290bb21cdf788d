package testenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Version is what the binary under test reports.
const Version = "0.1.0"

const (
	binaryName    = "terraform-provider-ipam"
	keepBuildsFor = 6 * time.Hour
)

// Root returns the top directory of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	root, err := FindRoot()
	check(t, err)
	return root
}

// FindRoot returns the top directory of the module that holds the working directory.
func FindRoot() (string, error) { return findRoot() }

var findRoot = sync.OnceValues(func() (string, error) {
	goMod, err := goCommand("", "env", "GOMOD")
	return filepath.Dir(goMod), err
})

// Binary returns the path of the product binary, which is both the plugin and the ipam command.
// Unlike a release, it follows a Clock.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := testBinary()
	check(t, err)
	return binary
}

// BuildBinary builds the product as it is released, once for this process.
func BuildBinary() (string, error) { return releaseBinary() }

var (
	releaseBinary = sync.OnceValues(func() (string, error) { return build("") })
	testBinary    = sync.OnceValues(func() (string, error) { return build("testclock") })
)

// build lets processes that see the same source share one link step.
func build(tag string) (string, error) {
	root, err := FindRoot()
	if err != nil {
		return "", err
	}
	builds := filepath.Join(root, ".tools", "builds")
	if err := os.MkdirAll(builds, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(builds)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	// go build leaves an up-to-date output alone.
	latest := filepath.Join(builds, binaryName+tag)
	if _, err := goCommand(root, "build", "-tags", tag, "-ldflags", "-s -w -X main.version="+Version, "-o", latest, "."); err != nil {
		return "", err
	}
	return pinBuild(latest)
}

// pinBuild gives the build a path of its own, so that a later build does not swap it under a running test.
func pinBuild(latest string) (string, error) {
	id, err := goCommand("", "tool", "buildid", latest)
	if err != nil {
		return "", err
	}
	builds, digest := filepath.Dir(latest), sha256.Sum256([]byte(id))
	earlier, _ := filepath.Glob(filepath.Join(builds, "*", binaryName))
	for _, binary := range earlier {
		if info, err := os.Stat(binary); err == nil && time.Since(info.ModTime()) > keepBuildsFor {
			_ = os.RemoveAll(filepath.Dir(binary))
		}
	}
	pinned := filepath.Join(builds, fmt.Sprintf("%x", digest[:8]), binaryName)
	if err := os.MkdirAll(filepath.Dir(pinned), 0o755); err != nil {
		return "", err
	}
	if err := os.Link(latest, pinned); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return pinned, nil
}

func goCommand(dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}
