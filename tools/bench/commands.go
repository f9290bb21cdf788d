package main

import (
	"fmt"
	"os/exec"
	"strings"

	"terraform-provider-ipam/internal/testing/testenv"
)

// command runs the ipam command, and returns the milliseconds that it took.
func (p place) command(args ...string) float64 {
	return p.run(exec.Command(must(testenv.BuildBinary()), args...))
}

func (p place) run(cmd *exec.Cmd) float64 {
	var complaints strings.Builder
	cmd.Env, cmd.Stderr = testenv.Environ(p.env()...), &complaints
	return 1000 * seconds(func() {
		if err := cmd.Run(); err != nil {
			panic(fmt.Sprint(cmd.Args, err, complaints.String()))
		}
	})
}

func (p place) commandTrial(args ...string) func() float64 {
	return func() float64 { return p.command(args...) }
}

// crowded returns a place with n claims, all past their lease.
func (r *rig) crowded(rt route, n int) place {
	p := r.newPlace(rt)
	p.fill(n)
	return p
}
