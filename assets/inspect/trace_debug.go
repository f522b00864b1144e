package main

import (
	"fmt"
	"os"
	"runtime/debug"
)

func debugPanic(stop any) {
	if path := os.Getenv("NOREN_DEBUG"); path != "" {
		f, _ := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		fmt.Fprintln(f, "PANIC", stop, string(debug.Stack()))
		f.Close()
	}
}

func debugKeep(name string) {
	if path := os.Getenv("NOREN_DEBUG"); path != "" {
		os.MkdirAll("/tmp/tracelogs", 0o755)
		b, _ := os.ReadFile(os.Getenv("NOREN_TRACE_LOGS") + "/" + name)
		os.WriteFile("/tmp/tracelogs/"+name, b, 0o644)
	}
}
