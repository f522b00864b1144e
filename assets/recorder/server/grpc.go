// Compiled into gRPC-Go: reads the scope's name from a call's metadata.

package grpc

import (
	"context"

	"google.golang.org/grpc/metadata"
)

func norenNameIn(call context.Context) string {
	fields, _ := metadata.FromIncomingContext(call)
	if names := fields.Get(norenFieldName()); len(names) > 0 {
		return names[0]
	}
	return ""
}
