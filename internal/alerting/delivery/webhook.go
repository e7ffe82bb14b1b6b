package delivery

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	signingKeyPrefix = "whsec_"
	signingKeyBytes  = 32
	// The specification's bounds.
	shortestSigningKey, longestSigningKey = 24, 64
)

// webhook follows Standard Webhooks.
type webhook struct{ web *poster }

type webhookBody struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      any       `json:"data"`
}

func (w webhook) configure(to *target, fields ChannelFields) error {
	isNew := to.Secret == ""
	if err := w.web.configureSigned(to, fields); err != nil {
		return err
	}
	if isNew && to.Secret == "" {
		key := make([]byte, signingKeyBytes)
		_, _ = rand.Read(key) // never fails
		to.Secret = signingKeyPrefix + base64.StdEncoding.EncodeToString(key)
	}
	encoded, prefixed := strings.CutPrefix(to.Secret, signingKeyPrefix)
	if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) < shortestSigningKey || len(key) > longestSigningKey {
		return fault.At("/secret", "a webhook's secret must be whsec_ and then %d to %d bytes in base64, such as from `openssl rand -base64 32`",
			shortestSigningKey, longestSigningKey)
	}
	return nil
}

func (webhook) show(to target) Destination {
	return Destination{URL: withoutLogin(to.URL), Hidden: []string{secretField}}
}

func (webhook) allowances(*channelRow) []allowance { return nil }

func (w webhook) send(ctx context.Context, to target, id string, notice *Notice) error {
	body, err := wire.Encode(webhookBody{Type: notice.Type, Timestamp: notice.At.UTC(), Data: notice.Data})
	if err != nil {
		return err
	}
	header, err := sign(to.Secret, id, body)
	if err != nil {
		return err
	}
	return w.web.post(ctx, call{to: to, header: header, body: body}, func(r *reply) error {
		if r.isSuccess() {
			return nil
		}
		return r.refusal(r.status == http.StatusGone)
	})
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
