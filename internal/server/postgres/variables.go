package postgres

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
)

// variables holds what SET changes and SHOW shows, by name in lower case.
type variables map[string]string

// version is the release of Postgres whose catalog is imitated.
const version = "15.0"

// ownPrefix may come before the name of any variable.
const ownPrefix = "ballpark."

// maxVariables bounds those of a connection, since a client may make its own, such as app.user_id.
const maxVariables = 256

var (
	// fixed variables describe the server. A client may ask for another value, and is told the real one.
	fixed = variables{
		"server_version": version, "server_version_num": "150000", "server_encoding": "UTF8", "client_encoding": "UTF8",
		"datestyle": "ISO, MDY", "intervalstyle": "postgres", "integer_datetimes": "on", "bytea_output": "hex",
		"standard_conforming_strings": "on", "search_path": "public", "is_superuser": "off", "session_authorization": "",
		"transaction_isolation": "read committed", "default_transaction_isolation": "read committed", "transaction_read_only": "on",
		"max_identifier_length": "255", "max_index_keys": "32", "lc_collate": "C", "lc_ctype": "C.UTF-8",
		"role": "none", "max_connections": strconv.Itoa(maxConnections), "block_size": "8192", "in_hot_standby": "off",
		"transform_null_equals": "off", "array_nulls": "on", "lc_numeric": "C", "lc_time": "C",
	}
	// free variables take any value. Only Ballpark's own, timezone, statement_timeout and client_min_messages have an effect.
	free = variables{
		"error": "", "time_limit": "", "confidence": "", "statement_timeout": "0", "client_min_messages": "notice",
		"application_name": "", "extra_float_digits": "1", "default_transaction_read_only": "off", "lock_timeout": "0",
		"idle_in_transaction_session_timeout": "0", "jit": "off", "timezone": "", "idle_session_timeout": "0",
		"work_mem": "4MB", "maintenance_work_mem": "64MB", "temp_buffers": "8MB", "effective_cache_size": "4GB",
		"random_page_cost": "4", "max_parallel_workers_per_gather": "2", "enable_seqscan": "on", "enable_nestloop": "on",
		"enable_hashjoin": "on", "enable_mergejoin": "on", "geqo": "on", "plan_cache_mode": "auto", "cursor_tuple_fraction": "0.1",
		"synchronous_commit": "on", "synchronize_seqscans": "on", "row_security": "on", "escape_string_warning": "on",
		"check_function_bodies": "on", "xmloption": "content", "lc_messages": "C", "lc_monetary": "C",
	}
	// reported are the variables that clients follow, as they spell them.
	reported = []string{
		"application_name", "client_encoding", "DateStyle", "integer_datetimes", "IntervalStyle", "is_superuser",
		"server_encoding", "server_version", "session_authorization", "standard_conforming_strings", "TimeZone",
	}
)

func initialVariables(defaults ballpark.Settings, zone string) variables {
	v := maps.Clone(fixed)
	maps.Copy(v, free)
	v["error"] = cmp.Or(defaults.Error, "off")
	v["time_limit"] = cmp.Or(defaults.TimeLimit, "off")
	v["confidence"] = cmp.Or(defaults.Confidence, "95%")
	v["timezone"] = zone
	return v
}

func spelling(name string) string {
	for _, spelled := range reported {
		if strings.EqualFold(spelled, name) {
			return spelled
		}
	}
	return name
}

func unknownVariable(name string) error {
	return fail(stateNoVariable, "unknown setting %q; Ballpark's are error, time_limit and confidence, and SHOW ALL lists the rest", name)
}

// changesMeaning matches the values of fixed variables under which a query would mean something else.
var changesMeaning = regexp.MustCompile(`(?i)^(datestyle=.*(dmy|ymd|euro|german)|` +
	`(standard_conforming_strings|array_nulls)=(off|false|0)|transform_null_equals=(on|true|1))`)

// set gives a variable a value, unless it is fixed.
func (c *conn) set(name, value string) (changeable bool, err error) {
	name = strings.TrimPrefix(strings.ToLower(name), ownPrefix)
	_, known := c.values[name]
	switch _, isFixed := fixed[name]; {
	case isFixed && changesMeaning.MatchString(name+"="+value):
		return false, fail(stateUnsupported, "%s cannot be %s on this server", spelling(name), value)
	case isFixed:
		return false, nil
	case !known && !strings.Contains(name, "."):
		return false, unknownVariable(name)
	case !known && len(c.values) >= maxVariables:
		return false, fail(stateLimit, "a connection may have %d settings", maxVariables)
	}
	if len(name)+len(value) > maxValueBytes {
		return true, fail(stateLimit, "the value of %s is longer than the limit of %d bytes", name, maxValueBytes)
	}
	name, value = strings.Clone(name), strings.Clone(value) // or they would keep their whole statement in memory
	switch name {
	case "error":
		err = c.session.Set(ballpark.Settings{Error: cmp.Or(value, "off")})
	case "time_limit":
		err = c.session.Set(ballpark.Settings{TimeLimit: cmp.Or(value, "off")})
	case "confidence":
		err = c.session.Set(ballpark.Settings{Confidence: cmp.Or(value, "off")})
	case "timezone":
		value, err = c.setZone(value)
	case "statement_timeout":
		_, err = parseTimeout(value)
	case "client_min_messages":
		value = strings.ToLower(value)
	}
	if err == nil {
		c.values[name] = value
	}
	return true, err
}

// setZone gives the session a time zone, and gives its name. A number counts hours east, and any other offset west.
func (c *conn) setZone(zone string) (string, error) {
	if east, isOffset := pgsql.Offset(zone); isOffset {
		if _, err := strconv.Atoi(zone); err == nil {
			east = -east
		}
		if east%time.Hour != 0 {
			return "", fail(stateUnsupported, "a time zone's offset must be whole hours; name %q like Asia/Kolkata", zone)
		}
		zone = fmt.Sprintf("Etc/GMT%+d", -east/time.Hour)
	}
	if err := c.session.Set(ballpark.Settings{TimeZone: zone}); err != nil {
		return "", err
	}
	return c.session.TimeZone(c.alive)
}

// change is set after start-up, when the client is told the outcome.
func (c *conn) change(name, value string) error {
	old := c.values[name]
	changeable, err := c.set(name, value)
	switch {
	case err != nil:
	case changeable && c.values[name] != old:
		c.report(name)
	case changeable:
	case !strings.HasPrefix(strings.ToLower(old), strings.ToLower(value)):
		c.notice(spelling(name) + " stays " + old + " on this server")
	}
	return err
}

func (c *conn) report(name string) {
	if slices.Contains(reported, spelling(name)) {
		c.wire.Send(&pgproto3.ParameterStatus{Name: spelling(name), Value: c.values[name]})
	}
}

// parseTimeout reads a time that is in milliseconds unless it has a unit.
func parseTimeout(value string) (time.Duration, error) {
	text := strings.Replace(strings.ReplaceAll(value, " ", ""), "min", "m", 1)
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return 0, fail(stateBadValue, "statement_timeout needs a time, such as 5000 or '5s', and not %q", value)
	}
	return limit, nil
}
