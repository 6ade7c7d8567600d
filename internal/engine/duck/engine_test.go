package duck

import "testing"

func TestAnInternalErrorFailsOnlyItsStatement(t *testing.T) {
	engine := Open(Config{})
	defer engine.Close()
	const faulty = "SELECT json_group_structure((repeat('[', 300 + i) || repeat(']', 300 + i))::JSON) FROM range(1) r(i)"
	if engine.Exec(t.Context(), faulty) == nil {
		t.Fatal("DuckDB no longer fails on this statement, so the test needs another")
	}
	if rows, err := engine.Rows(t.Context(), "SELECT 42"); err != nil || rows[0][0] != int64(42) {
		t.Error(rows, err)
	}
}
