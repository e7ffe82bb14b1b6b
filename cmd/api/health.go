package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/headgate-quota/headgate/internal/node"
)

// healthCommand is for a container image, which has no curl.
type healthCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"The address that the server listens on."`
	node.TLSSettings
}

func (h *healthCommand) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.URLOf(h.Listen)+"/readyz", http.NoBody)
	if err != nil {
		return err
	}
	// The certificate is for the server's public name, not for this address, and the request holds no secret.
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
