package sqlscan

import (
	"testing"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/scantest"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestSuite(t *testing.T) {
	slow.Test(t)
	scantest.Run(t, nil, func(*duck.Engine) scan.Scanner { return New() })
}
