package delivery

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/headgate-quota/headgate/internal/wire"
)

const signingKeyBytes = 32

// webhook follows Standard Webhooks.
type webhook struct{ web *poster }

type webhookBody struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      any       `json:"data"`
}

func (w webhook) configure(to *target, fields ChannelFields) error {
	if to.Secret == "" {
		key := make([]byte, signingKeyBytes)
		_, _ = rand.Read(key) // never fails
		to.Secret = "whsec_" + base64.StdEncoding.EncodeToString(key)
	}
	return w.web.configure(to, fields)
}

func (webhook) show(to target) Destination { return Destination{URL: withoutLogin(to.URL)} }

func (w webhook) send(ctx context.Context, to target, id string, notice *Notice) error {
	body, err := wire.Encode(webhookBody{Type: notice.Type, Timestamp: notice.At.UTC(), Data: notice.Data})
	if err != nil {
		return err
	}
	header, err := sign(to.Secret, id, body)
	if err != nil {
		return err
	}
	return w.web.post(ctx, to.URL, header, body, func(status int) bool { return status == http.StatusGone })
}

func sign(secret, id string, body []byte) (http.Header, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	// The receiver holds this against its own clock, so it is real time whatever the node's clock says.
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	return http.Header{
		"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}, err
}
