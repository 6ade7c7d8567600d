package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/mount"
	"github.com/ballpark-sql/ballpark/internal/source/object"
)

// Locate finds out what the paths are, and says so in the table that they would make afresh:
// it gets a source if they are URLs, and a Lake too if they are one Delta or Iceberg table.
func (a *Addition) Locate(ctx context.Context, client *object.Client, table *catalog.Table) error {
	urls := 0
	for i, path := range a.paths {
		format := readLake(lakeAt(path))
		if catalog.IsURL(path) {
			var err error
			if path, format, err = locateURL(ctx, client, path); err != nil {
				return err
			}
			a.paths[i], a.named[path], urls = path, true, urls+1
		}
		if format != "" && len(a.paths)+len(a.pipes) > 1 {
			return fmt.Errorf("%s is a whole %s table, so it must be the only path", path, format)
		} else if format != "" {
			table.Lake = &catalog.Lake{Format: format}
		}
		if format != "" || urls > 0 {
			table.Sources = []catalog.Source{{Path: path}}
		}
	}
	switch {
	case urls > 0 && urls < len(a.paths)+len(a.pipes):
		return errors.New("a table's paths are either all URLs or all on this machine")
	case urls > 0 && !mount.Supported:
		return errors.New("URLs are read only on Linux")
	case table.Lake != nil && a.hasOptions():
		return fmt.Errorf("the flags for text do not apply to %s tables", table.Lake.Format)
	default:
		return nil
	}
}

// locateURL gives a URL a last slash if it is a folder, and names the format of a table that is there.
func locateURL(ctx context.Context, client *object.Client, url string) (_, format string, err error) {
	if !object.Listable(url) {
		return url, "", nil
	}
	p := &prober{ctx: ctx, client: client}
	fixed, folder := catalog.Source{Path: url}.Fixed(), strings.TrimSuffix(url, "/")
	if fixed == url && icebergMetadata().MatchString(url) {
		return url, Iceberg, nil
	}
	if fixed == url && (folder != url || strings.Count(url, "/") == 2 || p.any(folder+"/")) {
		url, fixed = folder+"/", folder
	} else if fixed == url {
		if formatByName(url) == Text {
			return url, "", p.err
		}
		fixed = parent(url)
	}
	for above := fixed; above != "" && p.err == nil; above = parent(above) {
		kind := p.lakeIn(above)
		if format := readLake(kind); format != "" && above == folder {
			return url, format, nil
		} else if kind != "" {
			return "", "", lakeError(above, kind)
		}
	}
	return url, "", p.err
}

// parent is the folder that a URL is in. It is blank for a bucket.
func parent(url string) string {
	if above := url[:strings.LastIndexByte(url, '/')]; catalog.IsURL(above) {
		return above
	}
	return ""
}

// A prober asks a store what some folders have. What the user may not list is taken to be empty.
type prober struct {
	ctx    context.Context
	client *object.Client
	err    error
}

func (p *prober) note(err error) {
	if !errors.Is(err, fs.ErrPermission) {
		p.err = err
	}
}

func (p *prober) any(prefix string) bool {
	if p.err != nil {
		return false
	}
	found, err := p.client.Any(p.ctx, prefix)
	p.note(err)
	return found
}

func (p *prober) lakeIn(folder string) string {
	return lakeIn(folder, func(name string) bool { return p.any(folder + "/" + name + "/") }, func() bool {
		listed, err := p.client.List(p.ctx, folder+"/metadata/")
		p.note(err)
		return slices.ContainsFunc(listed, func(info object.Info) bool { return icebergMetadata().MatchString(info.URL) })
	})
}

// lakesAmong gives a check that an object lies in no table that has a log, as far as a listing shows.
func lakesAmong(listed []object.Info) func(url string) error {
	folders, iceberg := map[string]bool{}, map[string]bool{}
	for _, info := range listed {
		for folder := parent(info.URL); folder != "" && !folders[folder]; folder = parent(folder) {
			folders[folder] = true
		}
		if strings.Contains(info.URL, ".metadata.json") && icebergMetadata().MatchString(info.URL) {
			iceberg[parent(info.URL)] = true
		}
	}
	plain := map[string]bool{}
	return func(url string) error {
		for folder := parent(url); folder != "" && !plain[folder]; folder = parent(folder) {
			has := func(name string) bool { return folders[folder+"/"+name] }
			if err := lakeError(folder, lakeIn(folder, has, func() bool { return iceberg[folder+"/metadata"] })); err != nil {
				return err
			}
			plain[folder] = true
		}
		return nil
	}
}
