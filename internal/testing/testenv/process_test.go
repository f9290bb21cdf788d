package testenv

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestGrandchildrenDieWhenTheLifelineCloses(t *testing.T) {
	reader, writer, err := os.Pipe()
	check(t, err)
	defer reader.Close()
	cmd := exec.Command("/bin/sh", "-c", "sleep 600 & echo; wait")
	cmd.Stdout = writer
	process := Start(t, cmd)
	check(t, writer.Close())
	_, err = reader.Read(make([]byte, 1))
	check(t, err)

	check(t, process.lifeline.Close())

	// The pipe ends only when the shell and sleep have both gone.
	check(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(reader)
	check(t, err)
}
