package main

import (
	"go/types"
	"strings"
)

// This file says what a call of a library can depend on and change. A system call that was
// recorded overrules it.

type behaviour int

const (
	// changesWorld may read and change any state of the process. It is what an unknown call does.
	changesWorld behaviour = iota
	writesArguments
	// writesFirst changes only its receiver or first argument, and keeps no other.
	writesFirst
	onlyReads
	// readsSettings gives what may differ on another machine, or with other flags.
	readsSettings
	readsClock
	makesFolder
)

// The packages whose calls work only on their arguments. A final slash stands for those below.
var selfContained = setOf("bufio compress/ container/ crypto/hmac crypto/md5 crypto/sha1 crypto/sha256 " +
	"crypto/sha512 crypto/subtle encoding encoding/ fmt hash hash/crc32 hash/fnv image image/color io maps " +
	"math/big net/http/httptest slices sort sync sync/atomic text/")

// The self-contained packages whose functions only read, apart from those with writingPrefixes.
var readingPackages = setOf("bytes cmp errors html math math/bits math/cmplx net/netip net/url path " +
	"path/filepath reflect regexp strconv strings time unicode unicode/ " +
	"github.com/google/go-cmp/cmp github.com/google/go-cmp/cmp/cmpopts")

var writingPrefixes = strings.Fields("Append As Call Clear Close Copy EncodeRune Grow Recv Send Set Swap Try " +
	"Unmarshal Add Del")

// The names that only read, in any self-contained package.
var readingNames = setOf("BinarySearch Bytes Cap Clone Compare Contains ContainsFunc DecodeString EncodeToString " +
	"Equal EqualFunc Error Errorf Index IndexFunc IsSorted Len Load Marshal MarshalIndent Max Min " +
	"Sprint Sprintf Sprintln String Sum256 Sum512 Valid")

var behaviourByName = map[string]behaviour{
	"context.Background": onlyReads, "context.TODO": onlyReads, "context.Err": onlyReads,
	"context.Done": onlyReads, "context.Value": onlyReads,
	"os.IsExist": onlyReads, "os.IsNotExist": onlyReads, "os.IsPermission": onlyReads,
	"os.Getenv": readsSettings, "os.LookupEnv": readsSettings,
	"testing.Short": readsSettings, "testing.Verbose": readsSettings,
	"time.Now": readsClock, "time.Since": readsClock, "time.Until": readsClock,
	"time.After": changesWorld, "time.AfterFunc": changesWorld, "time.NewTicker": changesWorld,
	"time.NewTimer": changesWorld, "time.Sleep": changesWorld, "time.Tick": changesWorld,
	"os.MkdirTemp": makesFolder, "os.CreateTemp": makesFolder,
	"io/ioutil.TempDir": makesFolder, "io/ioutil.TempFile": makesFolder,
}

func isAmong(packages map[string]bool, path string) bool {
	top, _, isBelow := strings.Cut(path, "/")
	return packages[path] || isBelow && packages[top+"/"]
}

func behaviourOf(callee *types.Func) behaviour {
	path, name := pathOf(callee), callee.Name()
	if known, ok := behaviourByName[path+"."+name]; ok {
		return known
	}
	receiver := callee.Type().(*types.Signature).Recv()
	isOnValue := receiver == nil || !hasReferences(receiver.Type()) || path == "reflect"
	switch {
	case receiver != nil && hasNoState(receiver.Type()):
		return onlyReads
	case path == "":
		// The Error method of error.
		return onlyReads
	case !isAmong(selfContained, path) && !isAmong(readingPackages, path):
		return changesWorld
	case readingNames[name], path == "time" && isOnValue:
		return onlyReads
	case isAmong(readingPackages, path) && isOnValue && !hasAnyPrefix(name, writingPrefixes):
		return onlyReads
	case path == "sort", path == "slices" && (strings.HasPrefix(name, "Sort") || name == "Reverse"):
		return writesFirst
	case path == "fmt" && strings.HasPrefix(name, "Fprint"):
		return writesFirst
	case (path == "strings" || path == "bytes") && strings.HasPrefix(name, "Write") && name != "WriteTo":
		return writesFirst
	}
	return writesArguments
}

func hasAnyPrefix(name string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func isTestifyAssertion(callee *types.Func) bool {
	path := strings.TrimPrefix(pathOf(callee), "github.com/stretchr/testify/")
	return path != pathOf(callee) && (path == "assert" || path == "require")
}

// The types that refer to memory, but give no way to change it.
var immutableTypes = setOf("error time.Time *time.Location *regexp.Regexp context.Context reflect.Type " +
	"*testing.T testing.TB embed.FS")

// hasReferences says whether a copy of a value can share memory with it.
func hasReferences(t types.Type) bool {
	if t == nil {
		return true
	}
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return basic.Kind() == types.UnsafePointer || basic.Kind() == types.Invalid
	}
	if immutableTypes[types.TypeString(t, nil)] {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i := 0; i < t.NumFields(); i++ {
			if hasReferences(t.Field(i).Type()) {
				return true
			}
		}
		return false
	case *types.Array:
		return hasReferences(t.Elem())
	}
	return true
}

// hasNoState is for the types whose content no correct program depends on.
func hasNoState(t types.Type) bool {
	name := strings.TrimPrefix(t.String(), "*")
	return name == "sync.Pool" || name == "sync.Mutex" || name == "sync.RWMutex"
}

// isScalar says whether a type's fingerprint is that of a constant.
func isScalar(t types.Type) bool { return isBasic(t, types.IsBoolean|types.IsOrdered) }

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func isKind[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}
