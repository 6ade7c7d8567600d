package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// Each script runs on a copy of the store of its name.
func TestEveryStoreFormatOpens(t *testing.T) {
	slow.Test(t)
	const dir = "../../testdata"
	testscript.Run(t, testscript.Params{Dir: dir, Setup: func(env *testscript.Env) error {
		name := env.T().(testing.TB).Name()
		return os.CopyFS(filepath.Join(env.WorkDir, ".ballpark"), os.DirFS(filepath.Join(dir, filepath.Base(name))))
	}})
}
