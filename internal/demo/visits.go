package demo

import (
	"fmt"
	"math/rand/v2"
	"net/http"
)

// Every address is from a range kept for documentation: customers from 192.0.2.0/24 and
// 198.51.100.0/24, abusers from 203.0.113.0/24.

func oneOf[T any](choices ...T) T { return choices[rand.IntN(len(choices))] }

// skewed picks below n, and low numbers far more often.
func skewed(n int) int { return int(float64(n) * rand.Float64() * rand.Float64()) }

func customer(number int) object {
	network := []string{"192.0.2", "198.51.100"}[number%2]
	return object{"user": fmt.Sprintf("user-%d", 1000+number), "ip": fmt.Sprintf("%s.%d", network, 1+number/2%254)}
}

func requesting(check object, method, endpoint string) object {
	check["method"], check["endpoint"] = method, endpoint
	return check
}

func product() string { return fmt.Sprintf("/products/%d", 100+skewed(300)) }

func repeated(times int, check func() object) visit {
	checks := make([]object, times)
	for i := range checks {
		checks[i] = check()
	}
	return visit{checks: checks}
}

func shopper() visit {
	number := skewed(400)
	return repeated(oneOf(1, 1, 1, 2, 4), func() object {
		if rand.IntN(8) == 0 {
			return requesting(customer(number), http.MethodPost, oneOf("/cart", "/cart", "/orders"))
		}
		return requesting(customer(number), http.MethodGet, oneOf(product(), product(), "/search", "/cart"))
	})
}

// impatientShopper reloads about as fast as the limit allows, so a small change of it shows in a preview.
func impatientShopper() visit {
	number := oneOf(42, 57, 118, 203, 266, 311)
	return repeated(5+skewed(9), func() object { return requesting(customer(number), http.MethodGet, "/orders") })
}

func scraper() visit {
	number := oneOf(7, 7, 7, 23, 23, 61)
	return repeated(14+skewed(30), func() object {
		who := object{"user": fmt.Sprintf("user-%d", 9000+number), "ip": fmt.Sprintf("203.0.113.%d", number)}
		return requesting(who, http.MethodGet, product())
	})
}

func integration() visit {
	endpoint := oneOf("/api/invoices", "/api/contacts", "/api/reports", "/api/events")
	return visit{checks: []object{requesting(object{}, oneOf(http.MethodGet, http.MethodGet, http.MethodPost), endpoint)}}
}

func bulkExport() visit {
	return repeated(16+rand.IntN(16), func() object { return requesting(object{"cost": 5}, http.MethodGet, "/api/export") })
}

func signIn() visit {
	check := requesting(customer(rand.IntN(400)), http.MethodPost, "/login")
	check["reserve"] = true
	failures := oneOf(0, 0, 0, 0, 0, 0, 0, 1)
	return visit{checks: []object{check}, settlement: object{"cost": failures}}
}

func passwordGuess() visit {
	who := object{"user": oneOf("admin", "admin", "admin", "root"), "ip": oneOf("203.0.113.99", "203.0.113.99", "203.0.113.140")}
	return repeated(1+rand.IntN(2), func() object { return requesting(who, http.MethodPost, "/login") })
}

func completion() visit {
	estimate := 400 + skewed(4000)
	check := requesting(customer(skewed(40)), http.MethodPost, "/chat")
	check["reserve"], check["units"], check["attrs"] = true, object{"tokens": estimate}, object{"model": oneOf("small", "small", "large")}
	return visit{checks: []object{check}, settlement: object{"units": object{"tokens": estimate/2 + rand.IntN(estimate)}}}
}

func prepaidCompletion() visit {
	input := 200 + skewed(3000)
	check := requesting(object{"reserve": true, "units": object{"input": input, "output": 1000}}, http.MethodPost, "/chat")
	check["attrs"] = object{"model": oneOf("small", "small", "small", "small", "medium", "medium", "medium", "large")}
	return visit{checks: []object{check}, settlement: object{"units": object{"input": input, "output": 50 + skewed(900)}}}
}
