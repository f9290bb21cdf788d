package testenv

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
)

// CacheEnv returns the NAME=value entries that put a process's os.UserCacheDir below dir.
func CacheEnv(dir string) []string { return []string{cacheVariable() + "=" + dir} }

func cacheVariable() string {
	if runtime.GOOS == "darwin" {
		return "HOME"
	}
	return "XDG_CACHE_HOME"
}

// IsolateCache gives this process and its children a temporary cache folder, so that the
// product leaves no notes in the user's. Call it first, and remove the folder at the end.
func IsolateCache() (remove func(), err error) {
	// Go would follow the move, and build everything again.
	encoded, err := goCommand("", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV")
	if err != nil {
		return nil, err
	}
	var settings map[string]string
	if err := json.Unmarshal([]byte(encoded), &settings); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ipam-cache-")
	if err != nil {
		return nil, err
	}
	settings[cacheVariable()] = dir
	for name, value := range settings {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return func() { _ = os.RemoveAll(dir) }, err
}
