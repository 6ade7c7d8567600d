package catalog

// A Remote says where on a Trino cluster a table is. It holds no secret.
type Remote struct {
	URL string `json:"url"`
	// Table is catalog.schema.table, and Schema the catalog.schema that takes its samples.
	Table  string `json:"table"`
	Schema string `json:"schema"`

	// The rest is what the cluster said when the files were listed.
	Iceberg bool `json:"iceberg,omitempty"`
	// Snapshot is the Iceberg snapshot that has just those files. It is 0 if none can be read.
	Snapshot int64 `json:"snapshot,omitempty,string"`
	// Delta is set for a Delta Lake table, and is the version that has just those files.
	Delta *DeltaVersion `json:"delta,omitempty"`
	// Unread are the columns that the table leaves out, each with its type, which DuckDB lacks.
	Unread []string `json:"unread,omitempty"`
	// Padded are the columns whose text the cluster fills out with spaces.
	Padded []string `json:"padded,omitempty"`
}

// A DeltaVersion is a commit. Its time tells it from one of a table that has been made again.
type DeltaVersion struct {
	Number    int64 `json:"number"`
	Committed int64 `json:"committed_ns,string"`
}

// Version is what queries name to read just the files that were listed, if there is such a thing.
func (r *Remote) Version() (version int64, pinned bool) {
	if r.Delta != nil {
		return r.Delta.Number, true
	}
	return r.Snapshot, r.Snapshot != 0
}
