package server_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// Real clients run the programs in testdata, and must print what the .out files have. UPDATE=1 regenerates those.
// They are where Debian puts them, or in the folder BALLPARK_CLIENTS, which scripts/postgres clients fills.
func TestClients(t *testing.T) {
	slow.Test(t)
	const jar, python = "/usr/share/java/postgresql.jar", "/usr/bin/python3"
	installed := os.Getenv("BALLPARK_CLIENTS")
	arrowPython, modules := filepath.Join(installed, "adbc", "bin", "python"), filepath.Join(installed, "node_modules")
	host, port, _ := net.SplitHostPort(newLab(t, server.Config{Policy: ballpark.Policy{Queries: 4}}).Postgres.Addr().String())
	for _, client := range []struct {
		name       string
		probe, run []string
	}{
		{"psql", []string{"psql", "--version"}, []string{"psql", "-X", "-U", "analyst", "-d", "ballpark", "-f", "client.sql"}},
		{"jdbc", []string{"javap", "-cp", jar, "org.postgresql.Driver"}, []string{"java", "-cp", jar, "Client.java"}},
		{"python", []string{python, "-c", "import psycopg2, sqlalchemy"}, []string{python, "client.py"}},
		{"asyncpg", []string{python, "-c", "import asyncpg"}, []string{python, "asyncpg_client.py"}},
		{"odbc", []string{python, "-c", "import pyodbc; assert 'PostgreSQL Unicode' in pyodbc.drivers()"}, []string{python, "odbc_client.py"}},
		{"adbc", []string{arrowPython, "-c", "import adbc_driver_postgresql"}, []string{arrowPython, "adbc_client.py"}},
		{"node", []string{"node", "-e", "require(process.argv[1])", filepath.Join(modules, "pg")}, []string{"node", "client.js"}},
	} {
		t.Run(client.name, func(t *testing.T) {
			needs(t, client.name, exec.CommandContext(t.Context(), client.probe[0], client.probe[1:]...).Run())
			cmd := exec.CommandContext(t.Context(), client.run[0], client.run[1:]...)
			cmd.Dir, cmd.Env = "testdata", []string{
				"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "TZ=Asia/Kolkata", "NODE_PATH=" + modules,
				"PGHOST=" + host, "PGPORT=" + port, "PGPASSWORD=" + token,
			}
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			got, path := timing.ReplaceAll(output, nil), filepath.Join("testdata", client.name+".out")
			if updating {
				must(0, os.WriteFile(path, got, 0o666))
			}
			if want := must(os.ReadFile(path)); string(got) != string(want) {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

// timing is the part of a notice that varies.
var timing = regexp.MustCompile(` in [\d.]+ .?s, reading [^;\n]*`)
