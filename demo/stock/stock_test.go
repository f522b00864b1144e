package stock

import (
	"errors"
	"testing"
)

func sencha() Tea {
	return Tea{SKU: "sencha", Name: "Sencha", Price: 1250, Tins: 10}
}

func newStore(t *testing.T) *Store {
	t.Helper()
	s := New()
	wantErr(t, s.Put(sencha()), nil)
	return s
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("err = %v, want %v", got, want)
	}
}

func wantTins(t *testing.T, s *Store, want int) {
	t.Helper()
	tea, err := s.Get("sencha")
	wantErr(t, err, nil)
	if tea.Tins != want {
		t.Errorf("tins = %d, want %d", tea.Tins, want)
	}
}

func TestNew_NotNil(t *testing.T) {
	if New() == nil {
		t.Fatal("store is nil")
	}
}

func TestPut_Replaces(t *testing.T) {
	s := newStore(t)
	tea := sencha()
	tea.Tins = 3
	wantErr(t, s.Put(tea), nil)
	wantTins(t, s, 3)
}

func TestPut_Rejects(t *testing.T) {
	t.Run("missing SKU", func(t *testing.T) {
		wantErr(t, New().Put(Tea{Price: 900}), ErrInvalid)
	})
	t.Run("zero price", func(t *testing.T) {
		wantErr(t, New().Put(Tea{SKU: "bancha"}), ErrInvalid)
	})
}

func TestGet(t *testing.T) {
	got, err := newStore(t).Get("sencha")
	wantErr(t, err, nil)
	if got != sencha() {
		t.Errorf("got %+v, want %+v", got, sencha())
	}
}

func TestGet_Unknown(t *testing.T) {
	_, err := newStore(t).Get("coffee")
	wantErr(t, err, ErrNotFound)
}

func TestGet_ReturnsError(t *testing.T) {
	_, got := newStore(t).Get("coffee") // We sell no coffee.
	wantErr(t, got, ErrNotFound)
}

func TestDrop(t *testing.T) {
	wantErr(t, newStore(t).Drop("sencha"), nil)
}

func TestDrop_Unknown(t *testing.T) {
	wantErr(t, newStore(t).Drop("coffee"), ErrNotFound)
}

func TestGetThenDrop(t *testing.T) {
	s := newStore(t)
	tea, err := s.Get("sencha")
	wantErr(t, err, nil)
	wantErr(t, s.Drop(tea.SKU), nil)
}

func TestReserve(t *testing.T) {
	t.Run("in stock", func(t *testing.T) {
		t.Run("a few tins", func(t *testing.T) {
			s := newStore(t)
			wantErr(t, s.Reserve(Claim{"sencha", 3}), nil)
			wantTins(t, s, 7)
		})
		t.Run("every tin", func(t *testing.T) {
			s := newStore(t)
			wantErr(t, s.Reserve(Claim{"sencha", 10}), nil)
			wantTins(t, s, 0)
		})
	})
	t.Run("refused", func(t *testing.T) {
		t.Run("too many", func(t *testing.T) {
			err := newStore(t).Reserve(Claim{"sencha", 11})
			wantErr(t, err, ErrShort)
		})
		t.Run("all or nothing", func(t *testing.T) {
			s := newStore(t)
			err := s.Reserve(Claim{"sencha", 1}, Claim{"chai", 1})
			wantErr(t, err, ErrNotFound)
			wantTins(t, s, 10)
		})
	})
}
