// Command teashop serves the shop's HTTP API.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	"example.com/teashop/api"
	"example.com/teashop/stock"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "listen address")
	flag.Parse()

	store := stock.New()
	if err := seed(store); err != nil {
		log.Fatal(err)
	}
	srv := &http.Server{
		Addr:              *addr,
		Handler:           api.New(store),
		ReadHeaderTimeout: 5 * time.Second,
	}
	log.Printf("serving tea on http://%s", *addr)
	log.Fatal(srv.ListenAndServe())
}

func seed(store *stock.Store) error {
	for _, tea := range []stock.Tea{
		{SKU: "sencha", Name: "Sencha", Price: 1250, Tins: 40},
		{SKU: "matcha", Name: "Matcha", Price: 2800, Tins: 12},
		{SKU: "hojicha", Name: "Hojicha", Price: 900, Tins: 30},
	} {
		if err := store.Put(tea); err != nil {
			return err
		}
	}
	return nil
}
