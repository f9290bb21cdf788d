package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// ServerName is in the servers' certificate, beside 127.0.0.1.
const ServerName = "server.dc1.consul"

// Certificates names the PEM files that a client needs for mutual TLS.
type Certificates struct {
	CAFile, CertFile, KeyFile string

	serverCertFile, serverKeyFile string
}

type signer struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func writeCertificates(dir string) (*Certificates, error) {
	in := func(name string) string { return filepath.Join(dir, name) }
	files := &Certificates{
		CAFile: in("ca.pem"), CertFile: in("client.pem"), KeyFile: in("client-key.pem"),
		serverCertFile: in("server.pem"), serverKeyFile: in("server-key.pem"),
	}
	authority, err := issue(nil, files.CAFile, in("ca-key.pem"), &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	if err != nil {
		return nil, err
	}
	_, serverErr := issue(authority, files.serverCertFile, files.serverKeyFile, &x509.Certificate{
		Subject:  pkix.Name{CommonName: ServerName},
		DNSNames: []string{ServerName}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	_, clientErr := issue(authority, files.CertFile, files.KeyFile, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "client"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return files, errors.Join(serverErr, clientErr)
}

// issue writes a certificate and its key. Without an issuer it signs itself.
func issue(issuer *signer, certFile, keyFile string, template *x509.Certificate) (*signer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 7)
	subject := &signer{template, key}
	if issuer == nil {
		issuer = subject
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	return subject, errors.Join(certErr, keyErr,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), 0o600))
}
