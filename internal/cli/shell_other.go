//go:build !unix

package cli

import "os/exec"

// stopWithChildren leaves the default, which ends only the shell: there are no process groups here.
func stopWithChildren(*exec.Cmd) {}
