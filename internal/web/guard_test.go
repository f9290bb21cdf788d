package web

import (
	"net"
	"testing"
)

func TestOnlyLoopbackNeedsNoPassword(t *testing.T) {
	for ip, isLoopback := range map[string]bool{"127.0.0.1": true, "::1": true, "": false, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		address := &net.TCPAddr{IP: net.ParseIP(ip), Port: 8700}
		if err := (Access{}).CheckListen(address); (err == nil) != isLoopback {
			t.Errorf("%q with no password: %v", ip, err)
		}
		if err := (Access{Password: "x"}).CheckListen(address); err != nil {
			t.Errorf("%q with a password: %v", ip, err)
		}
	}
}
