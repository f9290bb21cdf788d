package inputs_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/testing/require"
)

// rowsOf writes each row as "line block name/owner/kind", or with its error.
func rowsOf(text string, asked inputs.Columns) (string, error) {
	sheet, err := inputs.ReadSheet("hosts.csv", strings.NewReader(text), asked)
	if err != nil {
		return "", err
	}
	var rows []string
	for _, r := range sheet.Rows {
		if r.Err != nil {
			rows = append(rows, fmt.Sprint(r.Line, " ", require.Message(r.Err)))
		} else {
			rows = append(rows, fmt.Sprintf("%d %s %s/%s/%s", r.Line, r.Block, r.Name, r.Owner, r.Kind))
		}
	}
	return strings.Join(rows, "; "), nil
}

func TestSheetsAsTheyAreSaved(t *testing.T) {
	utf16 := require.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Rack\tHost\tIP\r\n\tbüro\t10.0.0.2\r\n"))
	for _, test := range []struct {
		name, text, want string
		asked            inputs.Columns
	}{
		{name: "NetBox, with an unused Owner", text: "IP Address,VRF,Role,Tenant,DNS name,Owner Group,Owner\n10.0.0.2/24,Global,Loopback,a,db,,\nfd00::2/64,Global,VRRP,b,—,,\n",
			want: "2 10.0.0.2/32 db/a/; 3 fd00::2/128 /b/vip"},
		{name: "a subnet of phpIPAM", text: "Servers,,,\n10.0.0.0/24,,,\nvlan: 7,,,\n,,,\nip address,ip state,hostname,owner\n10.0.0.2,Used,db,a\n", want: "6 10.0.0.2/32 db/a/"},
		{name: "a comma in a header", text: "\"owner (last, first)\",address,name\n\"Doe, J\",10.0.0.2,db\n", want: "2 10.0.0.2/32 db//"},
		{name: "Excel's Unicode text", text: utf16, want: "2 10.0.0.2/32 büro//"},
		{name: "semicolons", text: "\ufeffsep=;\r\nNAME ;\"IP\nAddress\";;\r\n\"a;b\"; 10.0.0.2 ;;\r\n;;;\r\n", want: "4 10.0.0.2/32 a;b//"},
		{name: "a title like a header", text: "Address\nthe 19\" rack\nname,address\ndb,10.0.0.2", want: "4 10.0.0.2/32 db//"},
		{name: "CR, a repeated header and a short row", text: "ip,name\r10.0.0.2,db\rip,name\r10.0.0.3\r", want: "2 10.0.0.2/32 db//; 4 10.0.0.3/32 //"},
		{name: "a column for each family", text: "Host,IPv4,IPv6\ndb,10.0.0.2,FD00::2\nweb,-,fd00::3\n", want: "2 10.0.0.2/32 db//; 2 fd00::2/128 db//; 3 fd00::3/128 web//"},
		{name: "a list in a cell", text: "ip,kind\n\"10.0.0.2, 10.0.0.3\",VIP set\n", want: "2 10.0.0.2/32 //vip_set; 2 10.0.0.3/32 //vip_set"},
		{name: "a network", text: "address\n10.0.1.0/24\n10.0.2.0/32\n", want: "2 10.0.1.0/24 //prefix; 3 10.0.2.0/32 //"},
		{name: "headers that are given", text: "Adresse,Server,Name,Owner\n10.0.0.2,db,x,Doe\n", want: "2 10.0.0.2/32 db//",
			asked: inputs.Columns{inputs.FieldAddress: "adresse", inputs.FieldName: "Server", inputs.FieldOwner: inputs.NoColumn}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := rowsOf(test.text, test.asked)
			require.NoError(t, err)
			require.Equal(t, "rows", got, test.want)
		})
	}
}

func TestALineThatCouldBeMisreadIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"db,,":                       `"db" has no address`,
		"db,10.0.0.256,":             "is not an IPv4 or IPv6 address",
		"db,010.0.0.2,":              "leading zero",
		"db,10.0.0.2 255.255.255.0,": "has a space inside",
		"db,10.0.0.0/24,node":        "is a network",
		"db,10.0.0.2/24,prefix":      "has host bits set",
		"db,10.0.0.2,router":         "is not a kind of claim",
		"db,10.0.0.2,node,old":       "more cells than the header",
		"10.0.0.2,,":                 "not in the column",
		"b\xfcro,10.0.0.2,":          "is not UTF-8",
	} {
		got, err := rowsOf("name,address,kind\n"+line+"\nok,10.0.0.9,vip\n", nil)
		require.NoError(t, err)
		require.Text(t, got, want, "; 3 10.0.0.9/32 ok//vip")
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(len(p)/len(e), 1))), nil
}

func TestSheetsThatAreRefusedWhole(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "has a header for the addresses",
		"db,10.0.0.2\n":                     "has a header for the addresses",
		"name,address\n,\n":                 "no rows",
		"ip,IP\n::1,::2\n":                  `Columns 1 and 2 of hosts.csv are both headed "ip"`,
		"ip,name\n::1,\"a\n::2,b\n":         "Line 2 of hosts.csv has a quotation mark",
		"ip\n" + strings.Repeat(",", 1<<20): "longer than 256 KiB",
		"ip\n" + strings.Repeat("::1\n", inputs.MaxSheetRows+1): "more than 100000 rows",
	} {
		_, err := rowsOf(text, nil)
		require.Error(t, err, want)
	}
	_, err := rowsOf("ip\n::1\n", inputs.Columns{inputs.FieldName: "Server"})
	require.Error(t, err, `No header of hosts.csv is "Server"`)
	_, err = inputs.ReadSheet("a pipe", endless("\n"), nil)
	require.Error(t, err, "more than 32 MiB")
}

func TestAddressesByName(t *testing.T) {
	got, err := inputs.ReadAddressesByName("it", "name,address,kind,ipv6\ndb,10.0.0.2 /24,rack,::1\ndb,10.0.0.2\n")
	require.NoError(t, err)
	require.Equal(t, "addresses", got, map[string]netip.Addr{"db": netip.MustParseAddr("10.0.0.2")})
	for text, want := range map[string]string{
		"address\n10.0.0.2\n":                       "has names",
		"db,10.0.0.2\nname,address\nweb,10.0.0.3\n": `Line 1: "10.0.0.2" stands above the header`,
		"name,address\ndb\n":                        `Line 2: "db" has no address`,
		"name,address\ndb,10.0.0.2\n,10.0.0.3\n":    "Line 3: 10.0.0.3 has no name",
		"name,address\ndb,10.0.0.2\ndb,10.0.0.3\n":  `"db" has several addresses`,
		"name,address\ndb,10.0.0.2\nweb,10.0.0.2\n": "10.0.0.2 has several names",
	} {
		_, err := inputs.ReadAddressesByName("it", text)
		require.Error(t, err, want)
	}
}

func FuzzReadSheet(f *testing.F) {
	f.Add("title\nname;IP;kind\n\"a\";10.0.0.2, ::1;vip\n;10.0.0.0/24\n")
	f.Fuzz(func(t *testing.T, text string) {
		sheet, err := inputs.ReadSheet("it", strings.NewReader(text), nil)
		for i := 0; err == nil && i < len(sheet.Rows); i++ {
			if row := sheet.Rows[i]; row.Line < 1 || (row.Err == nil && !row.Block.IsValid()) {
				t.Fatalf("%+v has no line, or neither an address nor an error", row)
			}
		}
	})
}
