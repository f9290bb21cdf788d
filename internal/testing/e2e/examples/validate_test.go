package examples_test

import (
	"path"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

// Terraform alone reads them all, since some show features that OpenTofu lacks.
func TestEveryExampleValidates(t *testing.T) {
	t.Parallel()
	terraform := testenv.CLIs(t)[0]
	configurations := map[string]string{}
	for name, content := range site.ExampleFiles(t) {
		if path.Ext(name) == ".tf" {
			configurations[path.Dir(name)] += content
		}
	}
	if len(configurations) == 0 {
		t.Fatal("found no examples")
	}
	for dir, configuration := range configurations {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			example := site.New(t).Using(terraform).CopyExample(dir)
			// Snippets for the reference pages leave this block out.
			if !strings.Contains(configuration, "required_providers") && !strings.HasPrefix(dir, "modules/") {
				example.Write("required_providers.tf", testenv.RequiredProviders)
			}
			example.Init("-backend=false")
			example.Run("validate")
		})
	}
}

func TestEveryExampleIsFormatted(t *testing.T) {
	t.Parallel()
	site.New(t).Using(testenv.CLIs(t)[0]).CopyExample(".").Run("fmt", "-check", "-diff", "-recursive")
}
