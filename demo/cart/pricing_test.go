package cart

import (
	"testing"

	"example.com/teashop/money"
)

func TestTotal_Basic(t *testing.T) {
	c := cartWith(t, "sencha", 1)
	wantAmount(t, c.Quote().Total, 1750)
}

func TestTotal_Works(t *testing.T) {
	c := cartWith(t, "sencha", 2)
	wantAmount(t, c.Quote().Total, 3000)
}

func TestTotal_IsPositive(t *testing.T) {
	if cartWith(t, "hojicha", 1).Quote().Total <= 0 {
		t.Error("total should be positive")
	}
}

func TestTotal_MultipleItems(t *testing.T) {
	c := cartWith(t, "sencha", 1)
	wantErr(t, c.Add("hojicha", 1), nil)
	wantAmount(t, c.Quote().Total, 2650)
}

func TestTotalComprehensive(t *testing.T) {
	c := cartWith(t, "sencha", 1)
	wantAmount(t, c.Quote().Total, 1750)

	wantErr(t, c.Add("matcha", 2), nil)
	wantAmount(t, c.Quote().Total, 6850)

	wantErr(t, c.Redeem("MEMBER10"), nil)
	want := Quote{Subtotal: 6850, Discount: 685, Total: 6165}
	if got := c.Quote(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestQuote_DoesNotPanic(t *testing.T) {
	cartWith(t, "matcha", 1).Quote()
}

func TestQuote_EmptyCart(t *testing.T) {
	wantAmount(t, New(newStore(t)).Quote().Total, 0)
}

func TestFreeShippingAtThreshold(t *testing.T) {
	q := cartWith(t, "sencha", 4).Quote()
	wantAmount(t, q.Subtotal, 50*money.Dollar)
	wantAmount(t, q.Shipping, 0)
}

func TestExpressShipping(t *testing.T) {
	c := cartWith(t, "matcha", 2)
	c.Express = true
	wantAmount(t, c.Quote().Shipping, 1200)
}

func TestBulkDiscount(t *testing.T) {
	c := cartWith(t, "sencha", 8)
	wantAmount(t, c.Quote().Discount, 500)
}

func TestBulkDiscount_Applied(t *testing.T) {
	c := cartWith(t, "sencha", 10)
	wantAmount(t, c.Quote().Discount, 625)
}

func TestCoupons(t *testing.T) {
	store := newStore(t)
	tests := []struct {
		name, code string
		tins       int
		want       money.Amount
	}{
		{"10% off (member)", "MEMBER10", 2, 180},
		{"lower case code", "member10", 2, 180},
		{"flat welcome gift", "WELCOME", 2, 500},
		{"harvest sale", "HARVEST", 5, 1125},
		{"below minimum spend", "HARVEST", 1, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := New(store)
			wantErr(t, c.Add("hojicha", tt.tins), nil)
			wantErr(t, c.Redeem(tt.code), nil)
			wantAmount(t, c.Quote().Discount, tt.want)
		})
	}
}
