// Package cart collects, prices and checks out an order.
package cart

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/teashop/money"
	"example.com/teashop/stock"
)

// maxTins is the most tins that can be added at once.
const maxTins = 500

// Errors returned by a Cart.
var (
	ErrEmpty    = errors.New("cart is empty")
	ErrQuantity = errors.New("invalid quantity")
	ErrCoupon   = errors.New("unknown coupon")
)

// Line is one tea in a cart, at its price when added.
type Line struct {
	SKU   string
	Price money.Amount
	Tins  int
}

// Total is the price of the line before discounts.
func (l Line) Total() money.Amount {
	return l.Price.Times(l.Tins)
}

// Cart is one customer's order in progress.
type Cart struct {
	// Express selects next-day delivery.
	Express bool

	store  *stock.Store
	lines  []Line
	coupon coupon
}

// New returns an empty cart that shops from store.
func New(store *stock.Store) *Cart {
	return &Cart{store: store}
}

// Add puts tins of a tea in the cart.
func (c *Cart) Add(sku string, tins int) error {
	if tins < 1 || tins > maxTins {
		return fmt.Errorf("%w: %d", ErrQuantity, tins)
	}
	tea, err := c.store.Get(sku)
	if err != nil {
		return err
	}
	for i := range c.lines {
		if c.lines[i].SKU == sku {
			c.lines[i].Tins += tins
			return nil
		}
	}
	c.lines = append(c.lines, Line{sku, tea.Price, tins})
	return nil
}

// Lines returns the lines in the order they were added.
func (c *Cart) Lines() []Line {
	return slices.Clone(c.lines)
}

// Subtotal is the price before discounts and shipping.
func (c *Cart) Subtotal() money.Amount {
	var sum money.Amount
	for _, line := range c.lines {
		sum += line.Total()
	}
	return sum
}

// Redeem applies a coupon, replacing any earlier one.
func (c *Cart) Redeem(code string) error {
	found, ok := findCoupon(strings.ToUpper(code))
	if !ok {
		return fmt.Errorf("%w: %q", ErrCoupon, code)
	}
	c.coupon = found
	return nil
}

// Checkout reserves the stock and empties the cart. If it
// fails, the cart and the store are left as they were.
func (c *Cart) Checkout() (Quote, error) {
	if len(c.lines) == 0 {
		return Quote{}, ErrEmpty
	}
	claims := make([]stock.Claim, len(c.lines))
	for i, l := range c.lines {
		claims[i] = stock.Claim{SKU: l.SKU, Tins: l.Tins}
	}
	if err := c.store.Reserve(claims...); err != nil {
		return Quote{}, fmt.Errorf("checkout: %w", err)
	}
	q := c.Quote()
	c.lines, c.coupon = nil, coupon{}
	return q, nil
}
