-- The rows of the relations in columns.txt. A query gives some of the columns, each with AS.
-- The others are false, 0 or NULL. Each builds on the facts that facts.go writes, or on another of these as pg$name.
-- All tables are in the schema public, whose number is 2200, and belong to the client, who is 10.

--- pg_namespace
SELECT pg$oid AS oid, pg$name AS nspname, 10 AS nspowner FROM pg$objects WHERE pg$kind = 'regnamespace'
--- pg_class
-- relpages stays 0, or a client would try to read a table by its pages.
SELECT oid AS oid, name AS relname, 2200 AS relnamespace, 10 AS relowner, "rows" AS reltuples, 'p' AS relpersistence,
  kind AS relkind, width AS relnatts, true AS relispopulated, 'd' AS relreplident
FROM pg$tables
--- pg_attribute
SELECT relation AS attrelid, c.name AS attname, type AS atttypid, -1 AS attstattarget, size AS attlen, place AS attnum,
  category = 'A' AS attndims, -1 AS attcacheoff, modifier AS atttypmod, 'i' AS attalign, 'p' AS attstorage, '' AS attcompression,
  '' AS attidentity, '' AS attgenerated, true AS attislocal
FROM pg$columns c JOIN pg$types t ON t.oid = type
--- pg_type
SELECT oid AS oid, name AS typname, 11 AS typnamespace, 10 AS typowner, size AS typlen, 'b' AS typtype, category AS typcategory,
  true AS typisdefined, ',' AS typdelim, element AS typelem, plural AS typarray, io AS typinput, io + 1 AS typoutput,
  io + 2 AS typreceive, io + 3 AS typsend, 'i' AS typalign, 'p' AS typstorage, -1 AS typtypmod
FROM pg$types
--- pg_proc
SELECT pg$oid AS oid, pg$name AS proname, if(pg$definition = '', 11, 2200) AS pronamespace, 10 AS proowner, 'f' AS prokind,
  pg$size > 0 AS proretset, 'i' AS provolatile, 's' AS proparallel, [] AS proargtypes, pg$definition AS prosrc
FROM pg$objects WHERE pg$kind = 'regproc'
--- pg_database
SELECT 1 AS oid, database AS datname, 10 AS datdba, 6 AS encoding, 'c' AS datlocprovider, true AS datallowconn, -1 AS datconnlimit,
  1663 AS dattablespace, 'C' AS datcollate, 'C.UTF-8' AS datctype
FROM pg$session
--- pg_tablespace
SELECT 1663 AS oid, 'pg_default' AS spcname, 10 AS spcowner
--- pg_roles
SELECT 10 AS oid, owner AS rolname, true AS rolinherit, true AS rolcanlogin, -1 AS rolconnlimit FROM pg$session
--- pg_user
SELECT owner AS usename, 10 AS usesysid FROM pg$session
--- pg_settings pg_show_all_settings()
SELECT name AS name, setting AS setting, 'user' AS context, 'string' AS vartype, 'session' AS source FROM pg$settings
--- pg_get_keywords()
SELECT word AS word, code AS catcode FROM pg$keywords
--- pg_tables
SELECT 'public' AS schemaname, name AS tablename, owner AS tableowner FROM pg$tables, pg$session WHERE kind = 'r'
--- pg_views
SELECT 'public' AS schemaname, name AS viewname, owner AS viewowner, definition AS definition
FROM pg$tables, pg$session WHERE kind = 'v'
--- pg_stat_user_tables pg_stat_all_tables
SELECT oid AS relid, 'public' AS schemaname, name AS relname, "rows" AS n_live_tup FROM pg$tables WHERE kind = 'r'

--- information_schema.character_sets
SELECT 'UTF8' AS character_set_name, 'UCS' AS character_repertoire, 'UTF8' AS form_of_use, database AS default_collate_catalog
FROM pg$session
--- information_schema.schemata
SELECT database AS catalog_name, nspname AS schema_name, owner AS schema_owner FROM pg$pg_namespace, pg$session
--- information_schema.tables
SELECT database AS table_catalog, 'public' AS table_schema, name AS table_name, if(kind = 'v', 'VIEW', 'BASE TABLE') AS table_type,
  'NO' AS is_insertable_into, 'NO' AS is_typed
FROM pg$tables, pg$session
--- information_schema.table_privileges
SELECT owner AS grantor, owner AS grantee, database AS table_catalog, 'public' AS table_schema, name AS table_name,
  'SELECT' AS privilege_type, 'NO' AS is_grantable, 'YES' AS with_hierarchy
FROM pg$tables, pg$session
--- information_schema.columns
SELECT database AS table_catalog, 'public' AS table_schema, r.name AS table_name, c.name AS column_name, place AS ordinal_position,
  'YES' AS is_nullable, if(category = 'A', 'ARRAY', title) AS data_type,
  CASE WHEN t.name = 'numeric' THEN (nullif(modifier, -1) - 4) // 65536 WHEN t.name = 'float4' THEN 24
    WHEN t.name = 'float8' THEN 53 WHEN category = 'N' THEN 8 * size END AS numeric_precision,
  CASE WHEN t.name = 'numeric' THEN 10 WHEN category = 'N' THEN 2 END AS numeric_precision_radix,
  CASE WHEN t.name = 'numeric' THEN (nullif(modifier, -1) - 4) % 65536 WHEN t.name IN ('int2', 'int4', 'int8') THEN 0 END AS numeric_scale,
  CASE WHEN t.name = 'date' THEN 0 WHEN category IN ('D', 'T') THEN 6 END AS datetime_precision,
  database AS udt_catalog, 'pg_catalog' AS udt_schema, t.name AS udt_name, 'NO' AS is_self_referencing, 'NO' AS is_identity,
  'NO' AS identity_cycle, 'NEVER' AS is_generated, 'NO' AS is_updatable
FROM pg$columns c JOIN pg$tables r ON r.oid = relation JOIN pg$types t ON t.oid = type, pg$session
--- information_schema.views
SELECT database AS table_catalog, 'public' AS table_schema, name AS table_name, definition AS view_definition,
  'NONE' AS check_option, 'NO' AS is_updatable, 'NO' AS is_insertable_into
FROM pg$tables, pg$session WHERE kind = 'v'
