package testenv

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Blocks lie below the ports that the kernel gives to outgoing connections.
const (
	firstBlock = 20000
	blockSize  = 5
	blockCount = 2000
)

// portBlock reserves ports against other processes that use this package by
// listening on the port before them, so a stopped server gets its own back.
type portBlock struct {
	guard net.Listener
	ports [blockSize - 1]int
}

// FreePort returns a loopback port that is reserved until the test ends.
func FreePort(t testing.TB) int {
	t.Helper()
	block, err := reservePorts()
	check(t, err)
	t.Cleanup(block.release)
	return block.ports[0]
}

func reservePorts() (*portBlock, error) {
	for range 100 {
		if block, ok := reserveBlock(firstBlock + blockSize*rand.IntN(blockCount)); ok {
			return block, nil
		}
	}
	return nil, errors.New("found no free ports on loopback")
}

func reserveBlock(base int) (*portBlock, bool) {
	guard, err := net.Listen("tcp", loopback(base))
	if err != nil {
		return nil, false
	}
	block := &portBlock{guard: guard}
	for i := range block.ports {
		block.ports[i] = base + 1 + i
		probe, err := net.Listen("tcp", loopback(block.ports[i]))
		if err != nil {
			block.release()
			return nil, false
		}
		_ = probe.Close()
	}
	return block, true
}

func (b *portBlock) release() { _ = b.guard.Close() }

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// ReservePorts returns three loopback ports that are reserved until release is called.
func ReservePorts() (ports [blockSize - 1]int, release func(), err error) {
	block, err := reservePorts()
	if err != nil {
		return ports, nil, err
	}
	return block.ports, block.release, nil
}
