package node

import (
	"crypto/x509"
	"errors"
	"os"
)

// readAuthorities reads the PEM file that a setting names.
func readAuthorities(setting, file string) (*x509.CertPool, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, wrong(setting, err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, wrong(setting, errors.New(file+" has no PEM certificate"))
	}
	return authorities, nil
}
