// The known answer for `noren build`: three requests on one connection, which is a pipe and not a port.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
)

type listener chan net.Conn

func (l listener) Accept() (net.Conn, error) { return <-l, nil }
func (l listener) Close() error              { return nil }
func (l listener) Addr() net.Addr            { return &net.IPAddr{} }

func serve(_ http.ResponseWriter, request *http.Request) {
	switch request.URL.Path {
	case "/a":
		done := make(chan bool)
		go func() { close(done) }()
		<-done
	case "/b":
		return
	default:
		return
	}
}

func main() {
	client, server := net.Pipe()
	connections := make(listener, 1)
	connections <- server
	go http.Serve(connections, http.HandlerFunc(serve))
	answers := bufio.NewReader(client)
	for _, request := range [][2]string{{"/a", "A"}, {"/", ""}, {"/b", "B"}} {
		fmt.Fprintf(client, "GET %s HTTP/1.1\r\nHost: x\r\nNoren-Scope: %s\r\n\r\n", request[0], request[1])
		answer, _ := http.ReadResponse(answers, nil)
		io.ReadAll(answer.Body)
	}
}
