package cli

import "encoding/json"

func (a *app) printJSON(object any) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object)
}

// printJSONArray writes one item a line, so that a long listing is never held as text.
func printJSONArray[T, J any](a *app, items []T, convert func(*T) J) error {
	if len(items) == 0 {
		return a.printJSON([]J{})
	}
	separator := "[\n  "
	for i := range items {
		line, err := json.Marshal(convert(&items[i]))
		if err != nil {
			return err
		}
		_, _ = a.out.WriteString(separator) // the writer keeps its error for the last write
		_, _ = a.out.Write(line)
		separator = ",\n  "
	}
	_, err := a.out.WriteString("\n]\n")
	return err
}
