package check

import "testing"

var _ = inInit()

func TestTree(t *testing.T) {
	inParent()
	work, done := make(chan bool), make(chan int)
	go func() { <-work; done <- inShared() }()
	t.Run("serial", func(t *testing.T) {
		inSubtest()
		go func() { done <- inChild() }()
		<-done
		work <- true
		<-done
	})
	t.Run("parallel", func(t *testing.T) {
		t.Parallel()
		inParallel()
		t.Skip()
	})
}

func TestInlining(t *testing.T) {
	if testing.AllocsPerRun(1, func() { _ = *inlined() }) != 0 {
		t.Error("counting stopped a function from being inlined")
	}
}
