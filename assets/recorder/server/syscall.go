// Compiled into package syscall: the calls that package runtime has no way to make.

package syscall

import _ "unsafe"

// norenMakeFolder reports no errors, as creating the record will run into them.
//
//go:linkname norenMakeFolder
func norenMakeFolder(store string) (records string, process int) {
	for i := 1; i < len(store); i++ {
		if store[i] == '/' {
			Mkdir(store[:i], 0o777)
		}
	}
	if Mkdir(store, 0o777) == nil {
		if file, err := Open(store+"/.gitignore", O_WRONLY|O_CREAT|O_EXCL|O_CLOEXEC, 0o644); err == nil {
			Write(file, []byte("*\n"))
			Close(file)
		}
	}
	Mkdir(store+"/records", 0o777)
	return store + "/records", Getpid()
}

// norenHold locks the record for as long as the process lives, which tells the explorer to keep looking.
//
//go:linkname norenHold
func norenHold(file int) { Flock(file, LOCK_SH|LOCK_NB) }
