version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    depguard:
      # Imports point one way: a layer uses none of those after it. docs/architecture.md draws them.
      rules:
        fault:
          files: ["**/internal/fault/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/engine
            - pkg: github.com/ballpark-sql/ballpark/internal/stats
            - pkg: github.com/ballpark-sql/ballpark/internal/catalog
            - pkg: github.com/ballpark-sql/ballpark/internal/sql
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/stats
            - pkg: github.com/ballpark-sql/ballpark/internal/catalog
            - pkg: github.com/ballpark-sql/ballpark/internal/sql
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        stats:
          files: ["**/internal/stats/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/catalog
            - pkg: github.com/ballpark-sql/ballpark/internal/sql
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        catalog:
          files: ["**/internal/catalog/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/sql
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        sql:
          files: ["**/internal/sql/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        source:
          files: ["**/internal/source/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        scan:
          files: ["**/internal/scan/**", "!$test", "!**/scantest/**"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        exec:
          files: ["**/internal/exec/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark$
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        root:
          files: ["${config-path}/*.go", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/ui
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
        ui:
          files: ["**/internal/ui/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/server
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
            - pkg: github.com/ballpark-sql/ballpark/internal/catalog
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
        server:
          files: ["**/internal/server/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/cli
            - pkg: github.com/ballpark-sql/ballpark/internal/catalog
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
        cli:
          files: ["**/internal/cli/**", "**/driver/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/catalog
            - pkg: github.com/ballpark-sql/ballpark/internal/source
            - pkg: github.com/ballpark-sql/ballpark/internal/scan
            - pkg: github.com/ballpark-sql/ballpark/internal/store
            - pkg: github.com/ballpark-sql/ballpark/internal/exec
        homes:
          files: ["!**/internal/source/**", "!**/bench/**", "!$test"]
          deny:
            - pkg: github.com/ballpark-sql/ballpark/internal/source/cluster
            - pkg: github.com/ballpark-sql/ballpark/internal/source/lake
            - pkg: github.com/ballpark-sql/ballpark/internal/source/local
            - pkg: github.com/ballpark-sql/ballpark/internal/source/trino
            - pkg: github.com/ballpark-sql/ballpark/internal/source/translate
    errcheck:
      # Printing to a terminal has no remedy; results go through a checked writer.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
