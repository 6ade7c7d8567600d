package convert

import "fmt"

// tidied is SQL for text as one would type it in a query: with its accents
// joined to their letters, and in a delimited file without the spaces around it.
func (t *sheet) tidied(text string) string {
	if t.delimited {
		text = trim(text)
	}
	// Normalizing any other text would only respell rare ideographs.
	return fmt.Sprintf(`CASE WHEN regexp_matches(%s, '[\pM\x{1161}-\x{11c2}]') THEN nfc_normalize(%[1]s) ELSE %[1]s END`, text)
}

// untidy is SQL that is true when tidied changes the text. It is quick for ASCII.
func (t *sheet) untidy(text string) string {
	return fmt.Sprintf("CASE WHEN prefix(%s, ' ') OR suffix(%[1]s, ' ') OR strlen(%[1]s) > length(%[1]s) "+
		"THEN %[1]s IS DISTINCT FROM %s END", text, t.tidied(text))
}

// asText is SQL for the values of a column that stays text.
func (j *job) asText(t *sheet, c *column) string {
	if !c.untidy || j.Verbatim {
		return j.text(c)
	}
	j.note("column %q had spaces around values or accents apart from their letters, which were tidied; --verbatim keeps them", c.name)
	return j.withNulls(t.tidied(j.text(c)))
}
