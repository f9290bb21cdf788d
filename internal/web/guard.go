package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// PasswordVariable holds the password, which a flag would show to `ps`.
const PasswordVariable = "IPAM_SERVE_PASSWORD"

// contentPolicy allows no script at all, and nothing from another server.
const contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Access says who may look.
type Access struct {
	// Password, if set, is asked of every request, with any user name.
	Password string
	// Hosts are the names that the server answers to, beside localhost and its own address.
	Hosts []string
}

// CheckListen refuses to show the address plan to a network with no password.
func (a Access) CheckListen(address *net.TCPAddr) error {
	if a.Password == "" && !address.IP.IsLoopback() {
		return fmt.Errorf("other machines can reach %s: set %s, or listen on 127.0.0.1", address, PasswordVariable)
	}
	return nil
}

func (a Access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !a.answersTo(r):
			http.Error(w, "This server does not answer to that host name. Start ipam serve with --host NAME to add it.", http.StatusMisdirectedRequest)
		case !a.hasPassword(r):
			header.Set("WWW-Authenticate", `Basic realm="ipam", charset="UTF-8"`)
			http.Error(w, "Give the password, with any user name.", http.StatusUnauthorized)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "This server only reads. Use Terraform or the ipam command to change something.", http.StatusMethodNotAllowed)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo keeps another site from reading the page through a name of its own that it points here.
// The port is not compared, since a tunnel changes it.
func (a Access) answersTo(r *http.Request) bool {
	host := hostOf(r.Host)
	if address, err := netip.ParseAddr(host); err == nil {
		local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || (isTCP && local.IP.Equal(address.AsSlice())) {
			return true
		}
	}
	return host == "localhost" || slices.ContainsFunc(a.Hosts, func(allowed string) bool { return hostOf(allowed) == host })
}

func hostOf(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.Trim(hostPort, "[]."))
}

func (a Access) hasPassword(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	given, wanted := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(a.Password))
	return a.Password == "" || subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
