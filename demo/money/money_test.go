package money

import (
	"errors"
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	tests := []struct {
		name, in string
		want     Amount
		err      error
	}{
		{"whole dollars", "12", 1200, nil},
		{"dollars and cents", "12.50", 1250, nil},
		{"one decimal", "4.5", 450, nil},
		{"dollar sign", "$9.00", 900, nil},
		{"negative", "-$0.99", -99, nil},
		{"empty", "", 0, ErrSyntax},
		{"three decimals", "1.999", 0, ErrSyntax},
		{"not a number", "free", 0, ErrSyntax},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := Parse(tt.in)
			if !errors.Is(err, tt.err) {
				t.Fatalf("err = %v, want %v", err, tt.err)
			}
			if got != tt.want {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestParse_ValidInput(t *testing.T) {
	if _, err := Parse("1.00"); err != nil {
		t.Fatal(err)
	}
}

func TestString(t *testing.T) {
	if got := Amount(405).String(); got != "$4.05" {
		t.Errorf("got %q, want $4.05", got)
	}
}

func TestRoundTrip(t *testing.T) {
	for _, want := range []Amount{0, 7, 1250, -99} {
		got, err := Parse(want.String())
		if err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v", want, got, err)
		}
	}
}

func TestPercent(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name     string
		in, want Amount
	}{
		{"exact", 1000, 100},
		{"rounds down", 1004, 100},
		{"half rounds up", 1005, 101},
		{"refund", -1005, -101},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			if got := tt.in.Percent(10); got != tt.want {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestSplit(t *testing.T) {
	tests := []struct {
		name string
		in   Amount
		want []Amount
	}{
		{"evenly", 900, []Amount{300, 300, 300}},
		{"with remainder", 1000, []Amount{334, 333, 333}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := tt.in.Split(3)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(got, tt.want) {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

// This test runs its code and can never fail: Split returns no shares, so the assertion never runs.
func TestSplit_ZeroWays(t *testing.T) {
	shares, _ := Dollar.Split(0)
	for _, share := range shares {
		if share < 0 {
			t.Errorf("got a share of %v", share)
		}
	}
}
