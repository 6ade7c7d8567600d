// Command ballpark answers SQL over Parquet and text files from samples, with guarantees.
package main

import (
	"os"

	"github.com/ballpark-sql/ballpark/internal/cli"
	_ "github.com/ballpark-sql/ballpark/internal/cli/headstart"
)

func main() { os.Exit(cli.Main()) }
