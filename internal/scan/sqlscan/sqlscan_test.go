package sqlscan

import (
	"testing"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/scan/scantest"
)

func TestSuite(t *testing.T) {
	scantest.Run(t, nil, func(*duck.Engine) scan.Scanner { return New() })
}
