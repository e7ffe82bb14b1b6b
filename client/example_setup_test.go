package client_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// clientOn starts a node for an example, which has no testing.T to give to apitest. Its clock stands still.
func clientOn(plan string) (headgate *client.Client, stop func()) {
	config := node.Config{Logger: slog.New(slog.DiscardHandler), Now: apitest.NewClock().Now}
	must(0, kong.ApplyDefaults(&config.Settings))
	config.Listen, config.DataDir, config.RedisTimeout = "127.0.0.1:0", must(os.MkdirTemp("", "headgate-example")), testserver.Patience
	running := must(node.Start(context.Background(), config))
	url, token := "http://"+running.Address(), ""
	send := func(method, path, body string) gjson.Result {
		request := must(http.NewRequest(method, url+path, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		must(0, err)
		defer response.Body.Close()
		return gjson.ParseBytes(must(io.ReadAll(response.Body)))
	}
	token = send(http.MethodPost, "/v1/signup", `{"email": "a@example.com", "password": "`+apitest.Password+`", "tenant": "Example"}`).Get("token").Str
	send(http.MethodPut, "/v1/plans/free", plan)
	key := send(http.MethodPost, "/v1/keys", `{"name": "app", "plan": "free"}`).Get("secret").Str
	return must(client.New(url, key, client.WithTimeout(time.Minute))), func() {
		must(0, running.Close())
		must(0, os.RemoveAll(config.DataDir))
	}
}
