// Package stock tracks the teas on the shelf.
package stock

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/teashop/money"
)

// Errors returned by a Store.
var (
	ErrNotFound = errors.New("no such tea")
	ErrInvalid  = errors.New("invalid input")
	ErrShort    = errors.New("not enough stock")
)

// Tea is a product and the number of tins available.
type Tea struct {
	SKU   string
	Name  string
	Price money.Amount
	Tins  int
}

// Store is an inventory that is safe for concurrent use.
type Store struct {
	mu   sync.Mutex
	teas map[string]Tea
}

// New returns an empty store.
func New() *Store {
	return &Store{teas: make(map[string]Tea)}
}

// Put adds a tea, or replaces the one with its SKU.
func (s *Store) Put(t Tea) error {
	if t.SKU == "" {
		return fmt.Errorf("%w: missing SKU", ErrInvalid)
	}
	if t.Price <= 0 {
		return fmt.Errorf("%w: price %v", ErrInvalid, t.Price)
	}
	if t.Tins < 0 {
		return fmt.Errorf("%w: %d tins", ErrInvalid, t.Tins)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.teas[t.SKU] = t
	return nil
}

// Get looks up a tea by its SKU.
func (s *Store) Get(sku string) (Tea, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, ok := s.teas[sku]
	if !ok {
		return Tea{}, fmt.Errorf("%w: %s", ErrNotFound, sku)
	}
	return t, nil
}

// Drop takes a tea out of the catalog.
func (s *Store) Drop(sku string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.teas[sku]; !ok {
		return fmt.Errorf("%w: %s", ErrNotFound, sku)
	}
	delete(s.teas, sku)
	return nil
}

// Claim asks for a number of tins of one tea.
type Claim struct {
	SKU  string
	Tins int
}

// Reserve sets aside all of the claims, or none of them.
func (s *Store) Reserve(claims ...Claim) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := make(map[string]int)
	for _, c := range claims {
		t, ok := s.teas[c.SKU]
		switch {
		case !ok:
			return fmt.Errorf("%w: %s", ErrNotFound, c.SKU)
		case c.Tins < 1:
			return fmt.Errorf("%w: empty claim", ErrInvalid)
		case c.Tins > t.Tins-taken[c.SKU]:
			return fmt.Errorf("%w: %s", ErrShort, c.SKU)
		}
		taken[c.SKU] += c.Tins
	}
	for _, c := range claims {
		t := s.teas[c.SKU]
		t.Tins -= c.Tins
		s.teas[c.SKU] = t
	}
	return nil
}

// RunningLow lists the SKUs with fewer than n tins left.
func (s *Store) RunningLow(n int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var skus []string
	for sku, t := range s.teas {
		if t.Tins < n {
			skus = append(skus, sku)
		}
	}
	slices.Sort(skus)
	return skus
}
