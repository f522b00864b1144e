// Compiled into package syscall: notes which test starts each child process, and tells the child.

package syscall

import _ "unsafe"

//go:linkname norenWhere runtime.norenWhere
func norenWhere() (file, scope uint32, recording bool)

//go:linkname norenIdentify runtime.norenIdentify
func norenIdentify(own, parent uint32)

//go:linkname norenNow runtime.norenNow
func norenNow() uint32

//go:linkname norenStart runtime.norenStart
func norenStart() (file string, words []string)

//go:linkname norenPaths runtime.norenPaths
func norenPaths() (program, records string)

//go:linkname norenAddNote runtime.norenAddNote
func norenAddNote(kind, scope, process, time uint32, text string)

//go:linkname norenAddOpen runtime.norenAddOpen
func norenAddOpen(folder, name string)

//go:linkname norenTellOpen runtime.norenTellOpen
func norenTellOpen(name string)

const norenStarts = 1

func init() {
	norenStartSupervisor()
	norenIdentify(uint32(Getpid()), uint32(Getppid()))
}

// norenStartSupervisor turns the first process of a test binary into noren, which starts it again.
// So no -exec flag is needed, which would turn Go's test cache off.
func norenStartSupervisor() {
	file, words := norenStart()
	if file == "" || Rename(file, file+".taken") != nil {
		return
	}
	program, _ := norenPaths()
	Exec(program, append([]string{program, "toolexec", "test", file + ".taken"}, words...), Environ())
}

//go:linkname norenOpens
func norenOpens(name string) {
	norenTellOpen(name)
	folder := ""
	if name != "" && name[0] != '/' {
		folder, _ = Getwd()
	}
	norenAddOpen(folder, name)
}

func forkExec(path string, words []string, attr *ProcAttr) (process int, err error) {
	file, scope, recording := norenWhere()
	if !recording {
		return norenForkExec(path, words, attr)
	}
	name, time := norenNameOf(path, words), norenNow()
	if program, records := norenPaths(); program != "" && norenBuilds(name) {
		// src/record/toolexec/builds.rs adds the recorder if it can, and then becomes `go`.
		path, words = program, append([]string{program, "toolexec", "go", records, path}, words[1:]...)
	}
	process, err = norenForkExec(path, words, norenNameStarter(attr, file, scope))
	if err == nil {
		norenAddNote(norenStarts, scope, uint32(process), time, name)
	}
	return process, err
}

// norenNameOf gives a program's name, and for `go` its command too.
func norenNameOf(path string, words []string) string {
	start := len(path)
	for start > 0 && path[start-1] != '/' {
		start--
	}
	switch name := path[start:]; {
	case name != "go" || len(words) < 2:
		return name
	case words[1] == "-C" && len(words) > 3:
		return "go " + words[3]
	default:
		return "go " + words[1]
	}
}

func norenBuilds(name string) bool {
	return name == "go build" || name == "go run" || name == "go install"
}

// norenNameStarter changes only a variable that the child would have inherited anyway.
func norenNameStarter(attr *ProcAttr, file, scope uint32) *ProcAttr {
	const prefix = "NOREN_STARTER="
	if attr == nil {
		return nil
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
