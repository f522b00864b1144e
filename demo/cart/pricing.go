package cart

import "example.com/teashop/money"

// Quote prices the cart: discounts first, then shipping.
func (c *Cart) Quote() Quote {
	q := Quote{Subtotal: c.Subtotal()}
	if q.Subtotal == 0 {
		return q
	}
	for _, line := range c.lines {
		q.Discount += bulkDiscount(line)
	}
	q.Discount += c.coupon.off(q.Subtotal - q.Discount)
	goods := q.Subtotal - q.Discount
	q.Shipping = shipping(goods, c.Express)
	q.Total = goods + q.Shipping
	return q
}

func shipping(goods money.Amount, express bool) money.Amount {
	if express {
		return expressRate
	}
	if goods >= freeShippingFrom {
		return 0
	}
	return standardRate
}

func bulkDiscount(line Line) money.Amount {
	if line.Tins >= tinsPerCrate {
		return line.Total().Percent(20)
	}
	if line.Tins >= tinsPerBox {
		return line.Total().Percent(5)
	}
	return 0
}

const (
	tinsPerBox   = 6
	tinsPerCrate = 24

	standardRate     = 5 * money.Dollar
	expressRate      = 12 * money.Dollar
	freeShippingFrom = 50 * money.Dollar
)

// Quote is the price of a cart, itemized.
type Quote struct {
	Subtotal money.Amount
	Discount money.Amount
	Shipping money.Amount
	Total    money.Amount
}

// A coupon takes a percentage or a flat sum off the goods.
// The zero coupon takes nothing off.
type coupon struct {
	percent  int
	flat     money.Amount
	minSpend money.Amount
}

func findCoupon(code string) (coupon, bool) {
	switch code {
	case "MEMBER10":
		return coupon{percent: 10}, true
	case "WELCOME":
		return coupon{flat: 5 * money.Dollar}, true
	case "HARVEST":
		return coupon{percent: 25, minSpend: 4000}, true
	}
	return coupon{}, false
}

func (c coupon) off(goods money.Amount) money.Amount {
	if goods < c.minSpend {
		return 0
	}
	if c.percent > 0 {
		return goods.Percent(c.percent)
	}
	return min(c.flat, goods)
}
