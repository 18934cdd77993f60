// SPDX-License-Identifier: GPL-2.0-only
package main

import "os"

var sink int

func inner(value int) int {
	return sink / value
}

func middle(value int) int {
	sink = inner(value + 1)
	return sink
}

//go:noinline
func hidden(value int) int {
	return middle(value) ^ 5
}

func main() {
	os.Exit(hidden(len(os.Args)))
}
