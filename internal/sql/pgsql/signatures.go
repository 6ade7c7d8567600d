package pgsql

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

//go:embed functions.txt
var functionsText string

var functions = ParseSignatures(functionsText)

// Signatures has the forms of each function and operator, by its name.
type Signatures map[string][]signature

// A signature is one form of a function.
type signature struct {
	params []string
	// variadic says that the last parameter may repeat, or be left out.
	variadic bool
	result   string
	template string
	// shared says that DuckDB has a function of this name too.
	shared bool
}

var signatureLine = regexp.MustCompile(`^([^(]+)\((.*?)(\.\.\.)?\) (.+?)(?: = (.*))?$`)

// ParseSignatures reads text such as functions.txt, which describes the format. It panics on a malformed line.
func ParseSignatures(text string) Signatures {
	all, shared := Signatures{}, false
	for line := range strings.Lines(regexp.MustCompile(`\n +`).ReplaceAllString(text, " ")) {
		line = strings.TrimSpace(line)
		if heading, found := strings.CutPrefix(line, "=== "); found {
			shared = heading == "in both"
			continue
		} else if line == "" || strings.HasPrefix(line, "-- ") || line == "--" {
			continue
		}
		parts := signatureLine.FindStringSubmatch(line)
		if parts == nil {
			panic("malformed signature: " + line)
		}
		for name := range strings.FieldsSeq(parts[1]) {
			params := strings.Fields(strings.ReplaceAll(parts[2], ",", " "))
			all[name] = append(all[name], signature{params, parts[3] != "", parts[4], parts[5], shared})
		}
	}
	return all
}

func (s signature) param(i int) string { return s.params[min(i, len(s.params)-1)] }

// never is the cost of an argument that a parameter does not take.
const never = 1 << 20

// conversions has the cost of each that Postgres makes unasked. It prefers float8 and timestamptz.
var conversions = map[[2]string]int{
	{"int", "float8"}: 1, {"int", "numeric"}: 2, {"numeric", "float8"}: 2, {"float4", "float8"}: 1,
	{"date", "timestamptz"}: 1, {"date", "timestamp"}: 2, {"timestamp", "timestamptz"}: 1, {"jsonb", "json"}: 1,
}

// cost says how badly an argument fits a parameter.
func (s signature) cost(arg value, param string) int {
	class := arg.Name
	switch {
	case arg.Name == "" && !s.shared:
		return 1
	case arg.Name == "":
		return never
	case param == "any" || param == "jsonable":
		return 0
	case arg.open() && param == "text":
		return 1
	case arg.open() && param != "array":
		return 2
	case arg.Dims > 0 && (param == "array" || param == arg.Name+"[]"):
		return 0
	case arg.Dims > 0:
		return never
	case param == arg.Name || param == "exact" && arg.isExact() || param == "regclass" && (arg.isText() || arg.isInteger()):
		return 0
	case arg.isInteger():
		class = "int"
	case arg.isText():
		class = "text"
	}
	if cost, converts := conversions[[2]string{class, param}]; converts || class == param {
		return cost
	}
	return never
}

// bySignature translates a call by the form that fits it best, and among equals the first.
func (t *translator) bySignature(c *call) (_ value, found bool) {
	var best signature
	least := never
	for _, s := range slices.Concat(functions[c.name], t.Functions()[c.name]) {
		if n := len(s.params); len(c.args) != n && (!s.variadic || len(c.args) < n-1) {
			continue
		}
		cost := 0
		for i, arg := range c.args {
			cost = min(cost+s.cost(arg, s.param(i)), never)
		}
		if cost < least {
			best, least = s, cost
		}
	}
	if least == never {
		return null, false
	}
	if best.result == "refused" {
		t.refuse("%s%s", c.name, best.template)
	}
	return t.apply(best, c), true
}

var settingMark = regexp.MustCompile(`\{setting (\w+)\}`)

func (t *translator) apply(s signature, c *call) value {
	args := make([]value, len(c.args))
	for i, arg := range c.args {
		args[i] = t.passed(arg, s.param(i))
	}
	result, rows := strings.CutPrefix(s.result, "setof ")
	of := resultType(result, args)
	if len(args) > 0 {
		args[0].sql = c.opening + args[0].sql
		args[len(args)-1].sql += c.closing
	}

	template := s.template
	switch {
	case template != "":
	case strings.Contains(operatorSymbols, c.name[:1]):
		template = "($1 " + c.name + " $2)"
	default:
		template = c.mark + c.name + "($*)@"
	}
	// What a client wrote goes in last, so that it is never read as part of the template.
	parts := strings.Split(template, ")@")
	for i, part := range parts {
		settings := settingMark.FindAllStringSubmatch(part, -1)
		parts[i] = ""
		for n, piece := range settingMark.Split(part, -1) {
			parts[i] += t.fill(of, piece, args...).sql
			if n < len(settings) {
				setting, _ := t.Setting(settings[n][1])
				parts[i] += duck.Text(setting)
			}
		}
	}
	if len(parts) == 1 && c.opening+c.suffix != "" {
		t.fail(stateSyntax, "%s is not an aggregate", c.name)
	}
	v := value{sql: strings.Join(parts, ")"+c.suffix), Type: of, counted: c.name == "count"}
	t.spend(len(v.sql))
	if rows {
		v.sql, c.gaveRows = "unnest("+v.sql+")", true
	}
	return v
}

// passed converts an argument for a parameter, where DuckDB would not do the same by itself.
func (t *translator) passed(arg value, param string) value {
	switch {
	case param == "jsonable":
		return t.jsonable(arg)
	case param == "int":
		return t.settle(arg, int4)
	case param == "exact":
		return t.settle(arg, rough)
	case param == "any" && arg.open():
		return t.cast(arg, textType)
	case arg.isInstant() && !arg.is(param) && param != "any", param == "regclass":
		return t.cast(arg, Named(param))
	case param == "float8" && arg.is("float4"):
		return t.unrounded(arg)
	default:
		return t.settle(arg, Named(param))
	}
}

func resultType(result string, args []value) Type {
	if result == "common" {
		return common(args[0].Type, args[1].Type)
	} else if result[0] == '$' {
		of := args[result[1]-'1'].Type
		if !of.is("bpchar") {
			of.Size = 0
		}
		switch result[2:] {
		case "[]":
			return of.array()
		case "[1]":
			if of.Dims == 0 {
				return Type{}
			}
			return of.element()
		default:
			return of
		}
	}
	if special, found := map[string]Type{"whole": whole, "quotient": quotient, "other": {}}[result]; found {
		return special
	} else if Named(result).Name == "" {
		panic(fmt.Sprintf("unknown type %q in a signature", result))
	}
	return rewritten(Named(result))
}
