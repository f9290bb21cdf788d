package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// watchdogScript leads a process group and kills it when its stdin closes,
// which the kernel does however this process ends. Unlike a parent-death
// signal, that also reaches grandchildren and works on macOS.
const watchdogScript = `trap '' INT TERM HUP; echo; read _; kill -s KILL 0`

// Process is a child that cannot outlive this process, nor can its own children.
type Process struct {
	cmd            *exec.Cmd
	watchdog       *exec.Cmd
	lifeline       io.Closer
	stdout, stderr lockedBuffer
	done           chan struct{}
	err            error
	closeOnce      sync.Once
}

// Start starts cmd and kills whatever is left of it when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p, err := StartProcess(cmd)
	check(t, err)
	t.Cleanup(p.Close)
	return p
}

// StartProcess starts cmd, collecting the output that cmd does not send elsewhere. The caller must Close it.
func StartProcess(cmd *exec.Cmd) (*Process, error) {
	if cmd.Err != nil {
		return nil, missingProgram(cmd.Err)
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	if err := p.startWatchdog(); err != nil {
		return nil, fmt.Errorf("starting the watchdog of %s: %w", cmd.Path, err)
	}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.group()}
	if err := cmd.Start(); err != nil {
		p.killGroup()
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

func (p *Process) startWatchdog() error {
	p.watchdog = exec.Command("/bin/sh", "-c", watchdogScript)
	p.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, stdinErr := p.watchdog.StdinPipe()
	ready, stdoutErr := p.watchdog.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, p.watchdog.Start()); err != nil {
		return err
	}
	p.lifeline = lifeline
	_, err := ready.Read(make([]byte, 1))
	return err
}

func (p *Process) group() int { return p.watchdog.Process.Pid }

func (p *Process) killGroup() {
	_ = p.SignalGroup(syscall.SIGKILL)
	_ = p.lifeline.Close()
	_ = p.watchdog.Wait()
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// PeakMemory returns the most bytes that the running process has had resident. It needs Linux.
func (p *Process) PeakMemory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscanf(peak, "%f kB", &kibibytes)
	return kibibytes * 1024, err
}

// Signal signals the process alone.
func (p *Process) Signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// SignalGroup signals the process and its children, as a terminal or a CI runner does.
func (p *Process) SignalGroup(signal syscall.Signal) error { return syscall.Kill(-p.group(), signal) }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end. Its error wraps an *exec.ExitError and quotes stderr.
func (p *Process) Wait() error {
	<-p.done
	if p.err != nil {
		return fmt.Errorf("%s: %w\n%s", p.cmd, p.err, p.Stderr())
	}
	return nil
}

// Stdout returns what the process has written there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Close kills the process and its children, and waits for it.
func (p *Process) Close() {
	p.closeOnce.Do(p.killGroup)
	<-p.done
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
