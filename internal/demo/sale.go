package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// With these, a newcomer finds about 40 people ahead, and is in after some 20 s.
const saleSeats, saleCrowd = 20, 60

var salePlan = object{"rules": []object{{
	"name": "sale", "algorithm": "waiting_room", "limit": saleSeats, "ttl": "20s",
	"message": "The winter sale is busy. We are letting shoppers in as fast as we can.",
}}}

func (d *Demo) addSale(ctx context.Context, admin caller) error {
	if err := admin.call(ctx, http.MethodPut, "/v1/plans/sale", salePlan, nil); err != nil {
		return err
	}
	secret, err := sampleKey{name: "Winter sale", plan: "sale", owner: "shop"}.create(ctx, admin)
	d.sale = caller{admin.url, secret}
	return err
}

// shop is one shopper after another. Each queues, stays a while and leaves.
func (d *Demo) shop(ctx context.Context) {
	for ctx.Err() == nil {
		check := requesting(object{"user": fmt.Sprintf("shopper-%d", rand.IntN(1_000_000))}, http.MethodGet, "/sale")
		for d.sale.call(ctx, http.MethodPost, "/v1/check", check, nil) != nil && ctx.Err() == nil {
			pause(ctx, 2*time.Second+rand.N(2*time.Second))
		}
		pause(ctx, 4*time.Second+rand.N(8*time.Second))
		_ = d.sale.call(ctx, http.MethodPost, "/v1/leave", check, nil) // if it fails, the seat ends with its ttl
	}
}
