package model

import (
	"strconv"
	"strings"
)

// FlagName is the name of a flag of the daemon, without its dashes.
type FlagName string

// FlagType is the sort of value that a flag takes.
type FlagType int

// The types of flag. A ListFlag may be repeated.
const (
	BoolFlag FlagType = iota
	TextFlag
	ListFlag
)

// Flag declares a flag of the daemon that bears on a plan.
type Flag struct {
	Name FlagName
	Type FlagType
	// Default is written as on the command line. It is empty for false or no text, and always for a ListFlag.
	Default string
	Help    string
	// Check, if set, refuses a value. Its error follows the flag's name and the value in a sentence.
	Check func(value string) error
}

// EnablesSupport reports whether the flag is one of those, named enable-...-support, that turn a feature on.
func (f *Flag) EnablesSupport() bool { return strings.HasSuffix(string(f.Name), "-support") }

// Value returns the flag as a command line sets it, storing into some values. It serves the flag
// package, pflag and kingpin.
func (f *Flag) Value(values FlagValues) *FlagValue { return &FlagValue{flag: *f, values: values} }

// FlagValue connects one flag of a command line to FlagValues.
type FlagValue struct {
	flag   Flag
	values FlagValues
}

// Set stores a value from the command line.
func (v *FlagValue) Set(text string) error {
	switch v.flag.Type {
	case BoolFlag:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		v.values.Turn(v.flag.Name, on)
	case TextFlag:
		v.values[v.flag.Name] = []string{text}
	case ListFlag:
		v.values[v.flag.Name] = append(v.values[v.flag.Name], text)
	}
	return nil
}

func (v *FlagValue) String() string {
	if v.IsBoolFlag() {
		return strconv.FormatBool(v.values.On(v.flag.Name))
	}
	return strings.Join(v.values[v.flag.Name], ",")
}

// Type names the flag's type as pflag does.
func (v *FlagValue) Type() string {
	return [...]string{BoolFlag: "bool", TextFlag: "string", ListFlag: "stringArray"}[v.flag.Type]
}

// IsBoolFlag reports whether the flag needs no value.
func (v *FlagValue) IsBoolFlag() bool { return v.flag.Type == BoolFlag }

// IsCumulative reports whether the flag may be repeated.
func (v *FlagValue) IsCumulative() bool { return v.flag.Type == ListFlag }

// FlagValues holds the values of flags as text. One that is missing is false, or empty.
type FlagValues map[FlagName][]string

// DefaultValues returns the values that some flags have if none is given.
func DefaultValues(flags []Flag) FlagValues {
	values := FlagValues{}
	for _, flag := range flags {
		if flag.Default != "" {
			values[flag.Name] = []string{flag.Default}
		}
	}
	return values
}

// On returns the value of a BoolFlag.
func (f FlagValues) On(name FlagName) bool { return f.Text(name) == "true" }

// Text returns the value of a TextFlag.
func (f FlagValues) Text(name FlagName) string {
	if values := f[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// List returns the values of a ListFlag.
func (f FlagValues) List(name FlagName) []string { return f[name] }

// Turn sets a BoolFlag.
func (f FlagValues) Turn(name FlagName, on bool) {
	if on {
		f[name] = []string{"true"}
	} else {
		delete(f, name)
	}
}
