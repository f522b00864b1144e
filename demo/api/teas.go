package api

import (
	"net/http"

	"example.com/teashop/money"
	"example.com/teashop/stock"
)

type teaBody struct {
	Name  string `json:"name"`
	Price string `json:"price"`
	Tins  int    `json:"tins"`
}

func (s *server) getTea(w http.ResponseWriter, r *http.Request) {
	tea, err := s.store.Get(r.PathValue("sku"))
	if err != nil {
		fail(w, err)
		return
	}
	reply(w, http.StatusOK, teaBody{
		Name:  tea.Name,
		Price: tea.Price.String(),
		Tins:  tea.Tins,
	})
}

func (s *server) putTea(w http.ResponseWriter, r *http.Request) {
	var body teaBody
	if err := decode(w, r, &body); err != nil {
		fail(w, err)
		return
	}
	price, err := money.Parse(body.Price)
	if err != nil {
		fail(w, err)
		return
	}
	err = s.store.Put(stock.Tea{
		SKU:   r.PathValue("sku"),
		Name:  body.Name,
		Price: price,
		Tins:  body.Tins,
	})
	if err != nil {
		fail(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *server) deleteTea(w http.ResponseWriter, r *http.Request) {
	if err := s.store.Drop(r.PathValue("sku")); err != nil {
		fail(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
