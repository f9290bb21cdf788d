package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

// value is a flag's value that is checked as it is set. An unset shell variable must never
// mean "all", "none" or "the default store", so an empty value is refused, and so is the
// next flag in its place.
type value struct {
	placeholder string
	set         func(string) error
	repeatable  bool
	given       string
}

func (v *value) Set(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty; is a shell variable unset?")
	case strings.HasPrefix(text, "--"):
		return errors.New("that is a flag; is a shell variable unset?")
	case v.given != "" && !v.repeatable:
		return errors.New("it may be given only once")
	}
	v.given = text
	if err := v.set(text); err != nil {
		return errors.New(report.Explain(err))
	}
	return nil
}

func (v *value) String() string { return v.given }
func (v *value) Type() string   { return v.placeholder }

// parsed is a flag that is given once.
func parsed[T any](into *T, placeholder string, parse func(string) (T, error)) *value {
	return &value{placeholder: placeholder, set: func(text string) (err error) {
		*into, err = parse(text)
		return err
	}}
}

func text(into *string, placeholder string) *value {
	return parsed(into, placeholder, verbatim)
}

func verbatim(text string) (string, error) { return text, nil }

// commaList is a flag that takes several items, parted by commas or by repeating it.
func commaList[T any](into *[]T, placeholder string, parse func(string) (T, error)) *value {
	return &value{placeholder: placeholder, repeatable: true, set: func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			item, err := parse(part)
			if err != nil {
				return err
			}
			*into = append(*into, item)
		}
		return nil
	}}
}

// labels takes one pair each time, since a value may hold commas.
func labels(into *model.Labels) *value {
	return &value{placeholder: "KEY=VALUE", repeatable: true, set: func(pair string) error {
		key, text, isPair := strings.Cut(pair, "=")
		if !isPair || key == "" {
			return errors.New("write a label as KEY=VALUE")
		}
		if earlier, repeated := (*into)[key]; repeated && earlier != text {
			return fmt.Errorf("the label %q is given twice", key)
		}
		if *into == nil {
			*into = model.Labels{}
		}
		(*into)[key] = text
		return nil
	}}
}

// period is a duration above zero.
func period(into *model.Duration) *value {
	return parsed(into, "DURATION", func(text string) (model.Duration, error) {
		length, err := model.ParseDuration(text)
		if err == nil && length == 0 {
			err = errors.New("it must be above zero")
		}
		return length, err
	})
}

func (a *app) poolFlag(cmd *cobra.Command, into *string, usage string) {
	cmd.Flags().Var(parsed(into, "POOL", func(name string) (string, error) { return name, model.CheckPoolName("pool", name) }), "pool", usage)
	complete(cmd, "pool", a.completePools)
}

// ownerFlags select one owner, or several by a pattern.
func ownerFlags(cmd *cobra.Command, into *model.Filter, usage string) {
	cmd.Flags().Var(text(&into.Owner, "OWNER"), "owner", usage)
	cmd.Flags().Var(parsed(&into.Owners, "PATTERN", func(text string) (model.Pattern, error) { return model.Pattern(text), nil }),
		"owners", "the same for all owners that match, where * stands for any text")
	cmd.MarkFlagsMutuallyExclusive("owner", "owners")
}

func ranges(into *addrs.Ranges) *value {
	return &value{placeholder: "RANGES", repeatable: true, set: func(text string) error {
		ranges, err := addrs.ParseRanges(text)
		if *into = append(*into, ranges...); err == nil && len(ranges) == 0 {
			return errors.New("it holds no range")
		}
		return err
	}}
}

func kindFlag(cmd *cobra.Command, into *model.Kind) {
	cmd.Flags().Var(parsed(into, "KIND", model.ParseKind), "kind", "only claims of this kind: node, vip, vip_set or prefix")
	complete(cmd, "kind", completeKinds)
}

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		must(cmd.MarkFlagRequired(name))
	}
}

// oneArgument is a check of the arguments that parses the only one.
func oneArgument(v *value) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, and was given %d", cmd.Name(), v.placeholder, len(args))
		}
		if err := v.Set(args[0]); err != nil {
			return fmt.Errorf("invalid %s: %w", v.placeholder, err)
		}
		return nil
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and was given %q", cmd.Name(), args[0])
	}
	return nil
}

// must stops at a misspelt flag name in this package, which any test would find.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// insteadOfJSON refuses a second output format.
func (a *app) insteadOfJSON(flag string, given *bool) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error {
		if a.json && *given {
			return fmt.Errorf("give --json or --%s, not both", flag)
		}
		return nil
	}
}
