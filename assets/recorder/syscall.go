// Compiled into package syscall: tells a child process which test started it.

package syscall

import _ "unsafe"

//go:linkname norenWhere runtime.norenWhere
func norenWhere() (file, scope uint32, recording bool)

// norenNameStarter changes only a variable that the child would have inherited anyway.
func norenNameStarter(attr *ProcAttr) *ProcAttr {
	const prefix = "NOREN_STARTER="
	file, scope, recording := norenWhere()
	if attr == nil || !recording {
		return attr
	}
	named := *attr
	named.Env = append([]string(nil), attr.Env...)
	for i, variable := range named.Env {
		if len(variable) >= len(prefix) && variable[:len(prefix)] == prefix {
			named.Env[i] = prefix + norenDecimal(file) + ":" + norenDecimal(scope)
		}
	}
	return &named
}

func norenDecimal(n uint32) string {
	digit := string(rune('0' + n%10))
	if n < 10 {
		return digit
	}
	return norenDecimal(n/10) + digit
}
