package inputs

import (
	"fmt"
	"net/netip"
	"strings"

	"terraform-provider-ipam/internal/model"
)

// ReadAddressesByName reads a sheet in which each name has one address, and each address one
// name. A row that was skipped would lose its claim, so any doubt is an error.
func ReadAddressesByName(source, text string) (map[string]netip.Addr, error) {
	sheet, err := ReadSheet(source, strings.NewReader(text), Columns{FieldIPv6: NoColumn, FieldOwner: NoColumn, FieldKind: NoColumn})
	if err != nil {
		return nil, err
	}
	if sheet.Columns[FieldName] == "" {
		return nil, model.Invalid("", "No column of %s has names, under a header such as \"name\", \"Hostname\" or \"DNS Name\".", source)
	}
	var problems []string
	addresses, names := map[string]netip.Addr{}, map[netip.Addr]string{}
	for _, row := range sheet.Rows {
		var problem string
		address := row.Block.Addr()
		switch earlier, named := addresses[row.Name], names[address]; {
		case row.Err != nil:
			problem = model.DetailOf(row.Err)
		case row.Name == "":
			problem = fmt.Sprintf("%s has no name.", address)
		case earlier.IsValid() && earlier != address:
			problem = fmt.Sprintf("%q has several addresses: %s and %s.", row.Name, earlier, address)
		case named != "" && named != row.Name:
			problem = fmt.Sprintf("%s has several names: %q and %q.", address, named, row.Name)
		default:
			addresses[row.Name], names[address] = address, row.Name
			continue
		}
		problems = append(problems, fmt.Sprintf("Line %d: %s", row.Line, problem))
	}
	if len(problems) > 0 {
		return nil, model.Invalid("", "%s", model.JoinFew(problems, "\n"))
	}
	return addresses, nil
}
