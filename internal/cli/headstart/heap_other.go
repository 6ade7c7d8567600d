//go:build !linux

package headstart

func growHeap() {}
