// Package ceiling caps all the memory that DuckDB takes in this process.
//
// DuckDB's own limit covers only what it can spill. It leaves out the values that expressions
// make, such as repeat('x', 2000000000), as well as plans, constants and buffered results. A limit
// of the kernel's would cover those, but it also refuses Go's heap, and that ends the process.
//
// So a program that imports this package has DuckDB's two allocators replaced, when it is linked,
// by ones that count. Past the ceiling an allocation fails, and with it only the statement that
// asked. So does one with a value so deep that it would overflow the stack.
//
// The replacement is for the whole program, so commands import this and libraries do not.
// It is built on Linux; elsewhere Set does nothing.
package ceiling
