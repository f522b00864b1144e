// Package api serves the shop as JSON over HTTP.
package api

import (
	"encoding/json"
	"errors"
	"log"
	"net/http"

	"example.com/teashop/stock"
)

const maxBodyBytes = 64 << 10

type server struct {
	store *stock.Store
}

// New returns the handler for all of the shop's routes.
func New(store *stock.Store) http.Handler {
	s := &server{store: store}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /teas/{sku}", s.getTea)
	mux.HandleFunc("PUT /teas/{sku}", s.putTea)
	mux.HandleFunc("DELETE /teas/{sku}", s.deleteTea)
	mux.HandleFunc("POST /quote", s.quote)
	mux.HandleFunc("GET /healthz", health)
	return mux
}

func health(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]bool{"ok": true})
}

func decode(w http.ResponseWriter, r *http.Request, v any) error {
	body := http.MaxBytesReader(w, r.Body, maxBodyBytes)
	dec := json.NewDecoder(body)
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

func reply(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(v); err != nil {
		log.Printf("write response: %v", err)
	}
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	var tooLarge *http.MaxBytesError
	switch {
	case errors.Is(err, stock.ErrNotFound):
		status = http.StatusNotFound
	case errors.As(err, &tooLarge):
		status = http.StatusRequestEntityTooLarge
	}
	reply(w, status, map[string]string{"error": err.Error()})
}
