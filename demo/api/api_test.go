package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/teashop/stock"
)

type shop struct {
	t       *testing.T
	handler http.Handler
}

func newShop(t *testing.T) shop {
	t.Helper()
	store := stock.New()
	err := store.Put(stock.Tea{
		SKU: "sencha", Name: "Sencha", Price: 1250, Tins: 40,
	})
	if err != nil {
		t.Fatal(err)
	}
	return shop{t, New(store)}
}

// call sends a request, checks the status and returns the body.
func (s shop) call(route, body string, status int) string {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req := httptest.NewRequest(method, path, strings.NewReader(body))
	rec := httptest.NewRecorder()
	s.handler.ServeHTTP(rec, req)
	if rec.Code != status {
		s.t.Fatalf("%s = %d, want %d", route, rec.Code, status)
	}
	return rec.Body.String()
}

func wantContains(t *testing.T, body, want string) {
	t.Helper()
	if !strings.Contains(body, want) {
		t.Errorf("body %s lacks %s", body, want)
	}
}

func TestHealth(t *testing.T) {
	body := newShop(t).call("GET /healthz", "", 200)
	wantContains(t, body, `"ok":true`)
}

func TestGetTea(t *testing.T) {
	body := newShop(t).call("GET /teas/sencha", "", 200)
	wantContains(t, body, `"name":"Sencha"`)
	wantContains(t, body, `"price":"$12.50"`)
}

func TestGetTea_Returns200(t *testing.T) {
	newShop(t).call("GET /teas/sencha", "", 200)
}

func TestGetTea_NotFound(t *testing.T) {
	body := newShop(t).call("GET /teas/coffee", "", 404)
	wantContains(t, body, "no such tea")
}

func TestPutTea(t *testing.T) {
	s := newShop(t)
	tea := `{"name":"Matcha","price":"$28.00","tins":12}`
	s.call("PUT /teas/matcha", tea, 204)
	wantContains(t, s.call("GET /teas/matcha", "", 200), tea)
}

func TestPutTea_Rejects(t *testing.T) {
	tests := []struct{ name, body, want string }{
		{"broken JSON", `{"name":`, "unexpected EOF"},
		{"bad price", `{"price":"cheap"}`, "invalid amount"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newShop(t)
			body := s.call("PUT /teas/matcha", tt.body, 400)
			wantContains(t, body, tt.want)
		})
	}
}

func TestDeleteTea(t *testing.T) {
	newShop(t).call("DELETE /teas/sencha", "", 204)
}

func TestPostQuote(t *testing.T) {
	order := `{"lines":[{"sku":"sencha","tins":2}]}`
	body := newShop(t).call("POST /quote", order, 200)
	wantContains(t, body, `"total":"$30.00"`)
}

func TestPostQuote_WithCoupon(t *testing.T) {
	order := `{
		"lines": [{"sku": "sencha", "tins": 2}],
		"coupon": "MEMBER10"
	}`
	body := newShop(t).call("POST /quote", order, 200)
	wantContains(t, body, `"discount":"$2.50"`)
	wantContains(t, body, `"total":"$27.50"`)
}

func TestPostQuote_UnknownTea(t *testing.T) {
	order := `{"lines":[{"sku":"coffee","tins":1}]}`
	newShop(t).call("POST /quote", order, 404)
}
