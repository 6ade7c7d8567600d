package workbench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/ui/geo"
)

const (
	keptMaps = 4
	mapBytes = 16 << 20
)

// errNoMap has the page send its file again.
var errNoMap = &ballpark.Error{Code: "no_map", Message: "the server no longer has this map; choose its file again"}

// maps has the regions that pages have sent most lately, by id.
type maps = lru.Cache[string, keptMap]

type keptMap struct {
	*geo.Map
	hold *ballpark.Hold
}

func newMaps() *maps {
	cache, _ := lru.NewWithEvict(keptMaps, func(_ string, m keptMap) { m.hold.Release() }) // the size is valid
	return cache
}

// addMap takes a GeoJSON file, and gives its id.
func (b *workbench) addMap(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mapBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		err = fmt.Errorf("a map may have at most %d MiB; simplify its shapes", mapBytes>>20)
	}
	m := keptMap{hold: b.Gate.Hold()}
	if err == nil {
		err = b.Gate.Do(r.Context(), func(context.Context) (err error) {
			if m.Map, err = geo.Parse(text); err != nil {
				return err
			}
			return m.hold.Set(2 * int64(len(text)))
		})
	}
	if err != nil {
		m.hold.Release()
		web.Fail(w, err)
		return
	}
	id := rand.Text()
	b.maps.Add(id, m)
	web.Respond(w, id)
}

// findMap gives nil for a blank id.
func (b *workbench) findMap(id string) (*geo.Map, error) {
	m, kept := b.maps.Get(id)
	if !kept && id != "" {
		return nil, errNoMap
	}
	return m.Map, nil
}
