package ballpark

import (
	"errors"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/source"
)

// Trino names a Hive, Iceberg or Delta Lake table on a cluster. Over https, a password comes from
// BALLPARK_TRINO_PASSWORD, or a JWT from BALLPARK_TRINO_TOKEN, and is never stored.
type Trino struct {
	// URL is like https://user@host:8443.
	URL string
	// Table is catalog.schema.table. It is never written to.
	Table string
	// SampleSchema is the catalog.schema that takes the table's samples.
	SampleSchema string
	// LocalRows keeps a copy of about that many rows of each sample on this machine, so
	// that easy queries need no scan on the cluster. The default is none.
	LocalRows *int64
}

// remote checks the names. It is nil if there are none.
func (t Trino) remote(paths []string) (*catalog.Remote, error) {
	if t == (Trino{}) {
		return nil, nil
	}
	remote, err := source.OnTrino(t.URL, t.Table, t.SampleSchema)
	switch {
	case err != nil:
		return nil, err
	case t.LocalRows != nil && *t.LocalRows < 0:
		return nil, errors.New("the rows to keep locally must not be negative")
	case len(paths) > 0:
		return nil, errors.New("a table is either files or on a cluster; name no path with one")
	default:
		return remote, nil
	}
}
