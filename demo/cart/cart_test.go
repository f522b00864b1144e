package cart

import (
	"errors"
	"slices"
	"testing"

	"example.com/teashop/money"
	"example.com/teashop/stock"
)

func newStore(t *testing.T) *stock.Store {
	t.Helper()
	store := stock.New()
	for _, tea := range []stock.Tea{
		{SKU: "sencha", Price: 1250, Tins: 40},
		{SKU: "matcha", Price: 2800, Tins: 2},
		{SKU: "hojicha", Price: 900, Tins: 30},
	} {
		wantErr(t, store.Put(tea), nil)
	}
	return store
}

func cartWith(t *testing.T, sku string, tins int) *Cart {
	t.Helper()
	c := New(newStore(t))
	wantErr(t, c.Add(sku, tins), nil)
	return c
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("err = %v, want %v", got, want)
	}
}

func wantAmount(t *testing.T, got, want money.Amount) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAdd_MergesLines(t *testing.T) {
	c := cartWith(t, "sencha", 1)
	wantErr(t, c.Add("sencha", 2), nil)
	want := []Line{{SKU: "sencha", Price: 1250, Tins: 3}}
	if got := c.Lines(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAdd_Rejects(t *testing.T) {
	tests := []struct {
		name, sku string
		tins      int
		want      error
	}{
		{"zero tins", "sencha", 0, ErrQuantity},
		{"negative tins", "sencha", -1, ErrQuantity},
		{"unknown tea", "coffee", 1, stock.ErrNotFound},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := New(newStore(t))
			wantErr(t, c.Add(tt.sku, tt.tins), tt.want)
		})
	}
}

func TestSubtotal(t *testing.T) {
	c := cartWith(t, "sencha", 2)
	wantErr(t, c.Add("hojicha", 1), nil)
	wantAmount(t, c.Subtotal(), 3400)
}

func TestRedeem_Unknown(t *testing.T) {
	c := cartWith(t, "sencha", 1)
	wantErr(t, c.Redeem("FREETEA"), ErrCoupon)
}

func TestCheckout(t *testing.T) {
	c := cartWith(t, "sencha", 2)
	q, err := c.Checkout()
	wantErr(t, err, nil)
	wantAmount(t, q.Total, 3000)
	if lines := c.Lines(); len(lines) != 0 {
		t.Errorf("cart still holds %v", lines)
	}
	tea, err := c.store.Get("sencha")
	wantErr(t, err, nil)
	if tea.Tins != 38 {
		t.Errorf("tins = %d, want 38", tea.Tins)
	}
}

func TestCheckout_Success(t *testing.T) {
	_, err := cartWith(t, "sencha", 1).Checkout()
	wantErr(t, err, nil)
}

func TestCheckout_OutOfStock(t *testing.T) {
	c := cartWith(t, "matcha", 3)
	_, err := c.Checkout()
	wantErr(t, err, stock.ErrShort)
	wantAmount(t, c.Subtotal(), 8400)
}
