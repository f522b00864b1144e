package api

import (
	"net/http"

	"example.com/teashop/cart"
)

type quoteRequest struct {
	Lines []struct {
		SKU  string `json:"sku"`
		Tins int    `json:"tins"`
	} `json:"lines"`
	Coupon  string `json:"coupon"`
	Express bool   `json:"express"`
}

type quoteResponse struct {
	Subtotal string `json:"subtotal"`
	Discount string `json:"discount"`
	Shipping string `json:"shipping"`
	Total    string `json:"total"`
}

func (s *server) quote(w http.ResponseWriter, r *http.Request) {
	var req quoteRequest
	if err := decode(w, r, &req); err != nil {
		fail(w, err)
		return
	}
	c := cart.New(s.store)
	c.Express = req.Express
	for _, line := range req.Lines {
		if err := c.Add(line.SKU, line.Tins); err != nil {
			fail(w, err)
			return
		}
	}
	if req.Coupon != "" {
		if err := c.Redeem(req.Coupon); err != nil {
			fail(w, err)
			return
		}
	}
	q := c.Quote()
	reply(w, http.StatusOK, quoteResponse{
		Subtotal: q.Subtotal.String(),
		Discount: q.Discount.String(),
		Shipping: q.Shipping.String(),
		Total:    q.Total.String(),
	})
}
