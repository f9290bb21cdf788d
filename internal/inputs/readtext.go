// Package inputs reads users' files: Terraform states, inventories of machines and sheets of addresses.
package inputs

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"terraform-provider-ipam/internal/model"
)

// readText reads a user's file of up to limit bytes, in the encoding that its byte-order mark names.
func readText(source string, r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	switch {
	case err != nil:
		return nil, model.Invalid("", "Cannot read %s: %v.", source, err).Because(err)
	case len(text) > limit:
		return nil, model.Errorf(model.ErrLimit, "There is more than %d MiB in %s, which is the limit.", limit>>20, source)
	}
	return text, nil
}
