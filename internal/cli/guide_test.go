package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"terraform-provider-ipam/internal/testing/testenv"
)

func guideSections(t *testing.T) map[string]string {
	guide, err := os.ReadFile(filepath.Join(testenv.Root(t), "templates", "guides", "command.md.tmpl"))
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for _, section := range strings.Split(string(guide), "\n## ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		sections[title] = body
	}
	return sections
}

// Each command has a section, whose table has a row for each of its flags and for no other.
func TestGuideListsEveryCommandAndFlag(t *testing.T) {
	sections, root := guideSections(t), newApp(nil, io.Discard, io.Discard).rootCommand("")
	compare := func(title string, flags *pflag.FlagSet) {
		var defined, documented []string
		flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Usage == "" || strings.Contains(sections[title], "| |\n") {
				t.Errorf("%s: --%s, or a row of its table, has no description", title, flag.Name)
			}
			if flag.Value.Type() == "bool" {
				defined = append(defined, "--"+flag.Name)
			} else {
				defined = append(defined, "--"+flag.Name+" "+flag.Value.Type())
			}
		})
		section, found := sections[title]
		for _, row := range regexp.MustCompile("(?m)^\\| `(--[^`]+)`").FindAllStringSubmatch(section, -1) {
			documented = append(documented, row[1])
		}
		slices.Sort(defined)
		if slices.Sort(documented); !found || !slices.Equal(defined, documented) {
			t.Errorf("section %q lists\n%q, and the command has\n%q", title, documented, defined)
		}
		delete(sections, title)
	}
	compare("Flags of every command", root.PersistentFlags())
	for _, cmd := range root.Commands() {
		compare("ipam "+cmd.Name(), cmd.LocalFlags())
	}
	for title := range sections {
		if strings.HasPrefix(title, "ipam ") {
			t.Errorf("there is no command for the section %q", title)
		}
	}
}

func TestEveryExampleInTheHelpParses(t *testing.T) {
	for _, documented := range newApp(nil, io.Discard, io.Discard).rootCommand("").Commands() {
		examples := regexp.MustCompile(`\bipam ([^|>)&\n]+)`).FindAllStringSubmatch(documented.Example, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", documented.Name())
		}
		for _, example := range examples {
			root := newApp(nil, io.Discard, io.Discard).rootCommand("")
			for _, cmd := range root.Commands() {
				cmd.RunE = func(*cobra.Command, []string) error { return nil }
			}
			if root.SetArgs(strings.Fields(example[1])); root.Execute() != nil {
				t.Errorf("this is wrong usage: %s", example[0])
			}
		}
	}
}
