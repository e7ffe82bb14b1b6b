package client_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"

	"github.com/gin-gonic/gin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/client/ginlimit"
	"github.com/headgate-quota/headgate/client/grpclimit"
)

func ExampleClient_Check() {
	// In a program: headgate, err := client.New("http://127.0.0.1:8080", key)
	headgate, stop := clientOn(`{"rules": [{"name": "per-user", "by": ["user"], "limit": 1, "period": "1m"}]}`)
	defer stop()

	for range 2 {
		decision, err := headgate.Check(context.Background(), client.Check{User: "42"})
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(decision.Allowed, decision.RetryAfter)
	}
	// Output:
	// true 0s
	// false 1m0s
}

func ExampleClient_Wait() {
	headgate, stop := clientOn(`{"rules": [{"name": "pace", "algorithm": "leaky_bucket", "limit": 20, "period": "1s", "max_wait": "1s"}]}`)
	defer stop()

	for range 2 {
		decision, err := headgate.Wait(context.Background(), client.Check{})
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(decision.Allowed, "after", decision.Wait)
	}
	// Output:
	// true after 0s
	// true after 50ms
}

func ExampleClient_Reserve() {
	headgate, stop := clientOn(`{"rules": [{"name": "daily", "unit": "tokens", "algorithm": "calendar", "limit": 10000, "period": "day"}]}`)
	defer stop()
	ctx := context.Background()

	decision := must(headgate.Reserve(ctx, client.Check{Units: map[string]int64{"tokens": 4000}}))
	if decision.Allowed {
		must(headgate.Settle(ctx, decision.Ticket, client.Amounts{Units: map[string]int64{"tokens": 1370}}))
	}
	fmt.Println(must(headgate.Quota(ctx, client.Subject{})).Rules[0].Used)
	// Output: 1370
}

func ExampleMiddleware() {
	headgate, stop := clientOn(`{"rules": [{"name": "per-ip", "by": ["ip"], "limit": 1, "period": "1m"}]}`)
	defer stop()

	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	handler := client.Middleware(headgate, client.Options{})(mux)

	for range 2 {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Print(response.Code, " ", response.Body)
	}
	// Output:
	// 200 hello
	// 429 {"detail":"too many requests","status":429,"title":"Too Many Requests"}
}

func Example_gin() {
	headgate, stop := clientOn(`{"rules": [{"name": "per-ip", "by": ["ip"], "limit": 1, "period": "1m"}]}`)
	defer stop()

	router := gin.New()
	router.Use(ginlimit.Middleware(headgate, ginlimit.Options{
		Fallback: func(c *gin.Context, outcome client.Outcome) {
			c.String(outcome.Status, "come back in %v", outcome.Decision.RetryAfter)
		},
	}))
	router.GET("/", func(c *gin.Context) { c.String(http.StatusOK, "hello") })

	for range 2 {
		response := httptest.NewRecorder()
		router.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(response.Code, response.Body)
	}
	// Output:
	// 200 hello
	// 429 come back in 1m0s
}

func Example_grpc() {
	headgate, stop := clientOn(`{"rules": [{"name": "per-ip", "by": ["ip"], "limit": 1, "period": "1m"}]}`)
	defer stop()

	server := grpc.NewServer(grpclimit.ServerOptions(headgate, grpclimit.Options{})...)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	for range 2 {
		_, err := grpc_health_v1.NewHealthClient(conn).Check(context.Background(), &grpc_health_v1.HealthCheckRequest{})
		fmt.Println(status.Code(err))
	}
	// Output:
	// OK
	// ResourceExhausted
}
