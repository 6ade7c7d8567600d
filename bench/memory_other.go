//go:build !unix

package main

import (
	"os"
	"time"
)

// peakMemory is not measured on this system.
func peakMemory(*os.ProcessState) int64 { return 0 }

func processorTime() time.Duration { return 0 }
