-- As much of Postgres's catalog as clients read. Each heading names what its SQL stands for:
--
--   pg_name   a relation of pg_catalog, which other sections call bp_pg_name
--   name      a relation of information_schema
--   name()    a function whose arguments do not matter
--   name(*)   a function whose arguments go where the SQL has that mark
--
-- They build on bp_session, bp_settings, bp_types, bp_tables, bp_columns and bp_macros, which catalog.go writes.
-- All tables are in the schema public, whose number is 2200, and belong to the client, who is 10.

--- pg_namespace
SELECT *, 10 AS nspowner, NULL::TEXT[] AS nspacl
FROM (VALUES (11, 'pg_catalog'), (2200, 'public'), (13000, 'information_schema')) AS n(oid, nspname)
--- pg_class
SELECT oid, name AS relname, 2200 AS relnamespace, 0 AS reltype, 0 AS reloftype, 10 AS relowner, 0 AS relam, 0 AS reltablespace,
  bytes // 8192 AS relpages, "rows"::FLOAT AS reltuples, 0 AS reltoastrelid, false AS relhasindex, false AS relisshared,
  'p' AS relpersistence, kind AS relkind, width AS relnatts, 0 AS relchecks, false AS relhasrules, false AS relhastriggers,
  false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, true AS relispopulated, 'd' AS relreplident,
  false AS relispartition, NULL::TEXT[] AS relacl, NULL::TEXT[] AS reloptions, NULL::TEXT AS relpartbound
FROM bp_tables
--- pg_attribute
SELECT relation AS attrelid, c.name AS attname, type AS atttypid, -1 AS attstattarget, size AS attlen, place::SMALLINT AS attnum,
  (category = 'A')::INTEGER AS attndims, modifier AS atttypmod, 'p' AS attstorage, '' AS attcompression, false AS attnotnull,
  false AS atthasdef, '' AS attidentity, '' AS attgenerated, false AS attisdropped, true AS attislocal, 0 AS attinhcount,
  0 AS attcollation, NULL::TEXT[] AS attacl, NULL::TEXT[] AS attoptions, NULL::TEXT[] AS attfdwoptions
FROM bp_columns c JOIN bp_types t ON t.oid = type
--- pg_type
SELECT oid, name AS typname, 11 AS typnamespace, 10 AS typowner, size AS typlen, 'b' AS typtype, category AS typcategory,
  true AS typisdefined, ',' AS typdelim, 0 AS typrelid, element AS typelem, plural AS typarray,
  if(category = 'A', 'array_in', name || 'in') AS typinput, if(category = 'A', 'array_recv', name || 'recv') AS typreceive,
  false AS typnotnull, 0 AS typbasetype, -1 AS typtypmod, 0 AS typndims, 0 AS typcollation, NULL::TEXT AS typdefault
FROM bp_types
--- pg_database
SELECT 1 AS oid, database AS datname, 10 AS datdba, 6 AS encoding, 'c' AS datlocprovider, false AS datistemplate, true AS datallowconn,
  -1 AS datconnlimit, 0 AS dattablespace, 'C' AS datcollate, 'C' AS datctype, NULL::TEXT AS daticulocale, NULL::TEXT AS datlocale,
  NULL::TEXT[] AS datacl
FROM bp_session
--- pg_roles
SELECT 10 AS oid, owner AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole, false AS rolcreatedb,
  true AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit, NULL::TIMESTAMPTZ AS rolvaliduntil, false AS rolbypassrls
FROM bp_session
--- pg_user
SELECT owner AS usename, 10 AS usesysid, false AS usecreatedb, false AS usesuper FROM bp_session
--- pg_settings
FROM bp_settings
--- pg_tables
SELECT 'public' AS schemaname, name AS tablename, owner AS tableowner, NULL::TEXT AS tablespace, false AS hasindexes,
  false AS hasrules, false AS hastriggers, false AS rowsecurity
FROM bp_tables, bp_session WHERE kind = 'r'
--- pg_views
SELECT 'public' AS schemaname, name AS viewname, owner AS viewowner, definition FROM bp_tables, bp_session WHERE kind = 'v'
--- pg_proc
SELECT oid, name AS proname, 2200 AS pronamespace, 10 AS proowner, 'f' AS prokind, relation AS proretset, 0 AS prorettype,
  []::INTEGER[] AS proargtypes, NULL::INTEGER[] AS proallargtypes, NULL::TEXT[] AS proargmodes, NULL::TEXT[] AS proargnames,
  definition AS prosrc
FROM bp_macros

--- schemata
SELECT database AS catalog_name, nspname AS schema_name, owner AS schema_owner FROM bp_pg_namespace, bp_session
--- tables
SELECT database AS table_catalog, 'public' AS table_schema, name AS table_name, if(kind = 'v', 'VIEW', 'BASE TABLE') AS table_type,
  'NO' AS is_insertable_into
FROM bp_tables, bp_session
--- columns
SELECT database AS table_catalog, 'public' AS table_schema, r.name AS table_name, c.name AS column_name, place AS ordinal_position,
  NULL::TEXT AS column_default, 'YES' AS is_nullable, if(category = 'A', 'ARRAY', title) AS data_type,
  NULL::INTEGER AS character_maximum_length, (nullif(modifier, -1) - 4) // 65536 AS numeric_precision,
  (nullif(modifier, -1) - 4) % 65536 AS numeric_scale, if(category = 'D', 6, NULL) AS datetime_precision,
  'pg_catalog' AS udt_schema, t.name AS udt_name, 'NO' AS is_identity, 'NEVER' AS is_generated
FROM bp_columns c JOIN bp_tables r ON r.oid = relation JOIN bp_types t ON t.oid = type, bp_session
--- views
SELECT database AS table_catalog, 'public' AS table_schema, name AS table_name, definition AS view_definition
FROM bp_tables, bp_session WHERE kind = 'v'

--- table_constraints key_column_usage constraint_column_usage
SELECT '' AS constraint_catalog, '' AS constraint_schema, '' AS constraint_name, '' AS constraint_type, '' AS table_catalog,
  '' AS table_schema, '' AS table_name, '' AS column_name, 0 AS ordinal_position WHERE false
--- pg_matviews pg_indexes
SELECT '' AS schemaname, '' AS matviewname, '' AS definition, '' AS tablename, '' AS indexname, '' AS indexdef WHERE false
--- pg_am
SELECT 0 AS oid, '' AS amname, '' AS amtype WHERE false
--- pg_attrdef
SELECT 0 AS oid, 0 AS adrelid, 0 AS adnum, '' AS adbin WHERE false
--- pg_auth_members
SELECT 0 AS roleid, 0 AS member WHERE false
--- pg_collation
SELECT 0 AS oid, '' AS collname, 0 AS collnamespace WHERE false
--- pg_constraint
SELECT 0 AS oid, '' AS conname, 0 AS connamespace, '' AS contype, false AS condeferrable, false AS condeferred, false AS convalidated,
  0 AS conrelid, 0 AS contypid, 0 AS conindid, 0 AS conparentid, 0 AS confrelid, '' AS confupdtype, '' AS confdeltype,
  '' AS confmatchtype, false AS conislocal, 0 AS coninhcount, false AS connoinherit, [0] AS conkey, [0] AS confkey WHERE false
--- pg_depend
SELECT 0 AS classid, 0 AS objid, 0 AS objsubid, 0 AS refclassid, 0 AS refobjid, 0 AS refobjsubid, '' AS deptype WHERE false
--- pg_description
SELECT 0 AS objoid, 0 AS classoid, 0 AS objsubid, '' AS description WHERE false
--- pg_enum
SELECT 0 AS oid, 0 AS enumtypid, 0 AS enumsortorder, '' AS enumlabel WHERE false
--- pg_extension
SELECT 0 AS oid, '' AS extname, 0 AS extnamespace, '' AS extversion WHERE false
--- pg_index
SELECT 0 AS indexrelid, 0 AS indrelid, 0 AS indnatts, 0 AS indnkeyatts, false AS indisunique, false AS indnullsnotdistinct,
  false AS indisprimary, false AS indisclustered, false AS indisvalid, false AS indisreplident, [0] AS indkey, [0] AS indclass,
  [0] AS indoption, '' AS indexprs, '' AS indpred WHERE false
--- pg_inherits
SELECT 0 AS inhrelid, 0 AS inhparent, 0 AS inhseqno, false AS inhdetachpending WHERE false
--- pg_opclass
SELECT 0 AS oid, '' AS opcname, false AS opcdefault WHERE false
--- pg_policy
SELECT '' AS polname, 0 AS polrelid, '' AS polcmd, false AS polpermissive, [0] AS polroles, '' AS polqual, '' AS polwithcheck WHERE false
--- pg_publication
SELECT 0 AS oid, '' AS pubname, false AS puballtables WHERE false
--- pg_publication_namespace
SELECT 0 AS pnpubid, 0 AS pnnspid WHERE false
--- pg_publication_rel
SELECT 0 AS prpubid, 0 AS prrelid, '' AS prqual, [0] AS prattrs WHERE false
--- pg_range
SELECT 0 AS rngtypid, 0 AS rngsubtype, 0 AS rngmultitypid WHERE false
--- pg_sequence
SELECT 0 AS seqrelid, 0 AS seqstart, 0 AS seqincrement, 0 AS seqmax, 0 AS seqmin, 0 AS seqcache, false AS seqcycle WHERE false
--- pg_statistic_ext
SELECT 0 AS oid, 0 AS stxrelid, '' AS stxname, 0 AS stxnamespace, 0 AS stxstattarget, [''] AS stxkind WHERE false
--- pg_tablespace
SELECT 0 AS oid, '' AS spcname WHERE false

--- current_schema()
'public'
--- current_schemas()
['pg_catalog', 'public']
--- pg_encoding_to_char()
'UTF8'
--- pg_is_in_recovery() pg_relation_is_publishable()
false
--- pg_get_constraintdef() pg_get_expr() pg_get_function_arguments() pg_get_function_result() pg_get_indexdef() pg_get_partkeydef() pg_get_serial_sequence() pg_get_statisticsobjdef_columns() json_build_object()
CAST(NULL AS TEXT)
--- pg_partition_ancestors()
unnest(CAST([] AS BIGINT[]))
--- array_upper()
CAST(NULL AS INTEGER)
--- _pg_expandarray()
{x: 0, n: 0}
--- format_type(*)
(SELECT title || if(a.modifier >= 4, '(' || (a.modifier - 4) // 65536 || ',' || (a.modifier - 4) % 65536 || ')', '')
  FROM (SELECT row(*) AS pair), (SELECT pair[1] AS type, pair[2]::INTEGER AS modifier) AS a, bp_types WHERE bp_types.oid = a.type)
--- pg_table_size(*) pg_relation_size(*) pg_total_relation_size(*)
(SELECT bytes FROM (SELECT (*) AS wanted), bp_tables WHERE wanted::TEXT IN (bp_tables.oid::TEXT, bp_tables.name))
--- pg_get_viewdef(*)
(SELECT definition FROM (SELECT row(*) AS pair), bp_tables WHERE kind = 'v' AND pair[1]::TEXT IN (bp_tables.oid::TEXT, bp_tables.name))
--- to_regclass(*)
(SELECT coalesce(try_cast(wanted AS BIGINT), bp_tables.oid) FROM (SELECT CAST((*) AS TEXT) AS wanted)
  LEFT JOIN bp_tables ON lower(regexp_replace(wanted, '^"?public"?\.|"', '', 'g')) = lower(bp_tables.name))
--- to_regtype(*)
(SELECT bp_types.oid FROM (SELECT (*) AS wanted), bp_types WHERE wanted IN (bp_types.name, title))
--- quote_ident(*)
regexp_replace(replace((*), '"', '""'), '^(\d.*|.*[^a-z0-9_].*)$', '"\1"')
