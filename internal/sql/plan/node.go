package plan

import "github.com/ballpark-sql/ballpark/internal/sql/finish"

// A Node is a relation whose cells may be estimates: a scan, or else a layer over other nodes.
type Node struct {
	Scan  *Scan
	Layer *Layer
}

// Steps are the node's last.
func (n *Node) Steps() *finish.Steps {
	if n.Scan != nil {
		return &n.Scan.Steps
	}
	return &n.Layer.Steps
}

// Scans lists the scans at and under the node.
func (n *Node) Scans() []*Scan {
	if n.Scan != nil {
		return []*Scan{n.Scan}
	}
	var scans []*Scan
	for _, input := range n.Layer.Inputs {
		for _, branch := range input.Branches {
			scans = append(scans, branch.Scans()...)
		}
	}
	return scans
}

// exactRows counts the rows of the tables that the layers at and under the node read whole.
func (n *Node) exactRows() int64 {
	if n.Scan != nil {
		return 0
	}
	rows := n.Layer.Tables.Rows()
	for _, input := range n.Layer.Inputs {
		for _, branch := range input.Branches {
			rows += branch.exactRows()
		}
	}
	return rows
}
