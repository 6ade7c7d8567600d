package syntax

import "strings"

// A Token is a word, a quoted name, a literal or a symbol, for the packages that
// look at SQL before DuckDB does.
type Token struct{ token }

// Tokens lists the tokens of text, without spaces and comments.
func Tokens(text string) []Token { return exported(tokenize(text)) }

func exported(list []token) []Token {
	tokens := make([]Token, len(list))
	for i, t := range list {
		tokens[i] = Token{t}
	}
	return tokens
}

// Span gives the token's bytes in the text.
func (t Token) Span() (start, end int) { return t.start, t.end() }

// Depth counts the brackets that are open around the token.
func (t Token) Depth() int { return t.depth }

// Is reports whether the token is one of the keywords or symbols.
func (t Token) Is(texts ...string) bool { return t.is(texts...) }

// Value is the token's text without its quotes.
func (t Token) Value() string { return t.value() }

// Name is a word or a quoted name in lower case, and blank for any other token.
func (t Token) Name() string {
	if t.kind != wordToken && t.kind != nameToken {
		return ""
	}
	return strings.ToLower(t.value())
}

// IsString reports whether the token is text in plain single quotes.
func (t Token) IsString() bool { return t.kind == stringToken && t.text[0] == '\'' }

// IsParameter reports whether the token is ? or like $1.
func (t Token) IsParameter() bool { return t.isParameter() }

// IsDigits reports whether the token is a whole number, or one with a decimal point.
func (t Token) IsDigits() bool {
	return t.kind == numberToken && strings.Count(t.text, ".") < 2 && strings.Trim(t.text, "0123456789.") == ""
}

// IsOpen reports whether the token is a string, a name or a comment that never closes.
func (t Token) IsOpen() bool { return t.kind == openToken }

// FirstClause gives the number of the token at which a query's clauses start, or len(tokens) if it has none.
func FirstClause(tokens []Token) int {
	c := cursor{tokens: make([]token, len(tokens)), at: min(1, len(tokens))}
	for i, t := range tokens {
		c.tokens[i] = t.token
	}
	for !c.done() && !c.startsClause() {
		c.next()
	}
	return c.at
}
