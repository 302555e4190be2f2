package compat

import (
	"context"
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const productModule = "github.com/stackshift-io/stackshift"

// usedStrings holds the value of every constant string expression in some packages, with the names of its types.
// It does not say where a string is, so the packages can be rearranged freely.
type usedStrings map[string][]string

// loadPackages type-checks packages of a checkout. Their dependencies come from Go's build cache.
func loadPackages(checkout string, mode packages.LoadMode, patterns ...string) ([]*packages.Package, error) {
	loaded, err := packages.Load(&packages.Config{
		Dir:  checkout,
		Mode: mode | packages.NeedName | packages.NeedTypes,
	}, patterns...)
	for _, p := range loaded {
		for _, problem := range p.Errors {
			err = errors.Join(err, problem)
		}
	}
	return loaded, err
}

// daemonStrings returns those of the packages in core/ and controller/ that the daemon is built from. A constant of
// pkg/ is among them only while one of these uses it.
func daemonStrings(checkout string) (usedStrings, error) {
	list := exec.CommandContext(context.Background(), "go", "list", "-C", checkout, "-deps", "./cmd/stackset-controller")
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", list, err)
	}
	paths := slices.DeleteFunc(strings.Fields(string(out)), func(path string) bool {
		return !strings.HasPrefix(path, productModule+"/core") && !strings.HasPrefix(path, productModule+"/controller")
	})
	loaded, err := loadPackages(checkout, packages.NeedSyntax|packages.NeedTypesInfo, paths...)
	if err != nil {
		return nil, err
	}
	used := usedStrings{}
	for _, p := range loaded {
		for _, expression := range p.TypesInfo.Types {
			used.add(expression)
		}
	}
	return used, nil
}

func (u usedStrings) add(expression types.TypeAndValue) {
	if expression.Value == nil || expression.Value.Kind() != constant.String {
		return
	}
	var typeName string
	if named, ok := types.Unalias(expression.Type).(*types.Named); ok {
		typeName = named.Obj().Name()
	}
	text := constant.StringVal(expression.Value)
	u[text] = append(u[text], typeName)
}

var (
	prefixedKey = regexp.MustCompile(`^[a-z0-9.-]+\.(org|io)/[a-z][\w.-]*\w$`)
	apiVersion  = regexp.MustCompile(`/v\d\w*$`)
	// writeEvent matches the reasons that the planner puts together from an outcome and a kind.
	writeEvent       = regexp.MustCompile(`^(Created|Updated|Deleted|Failed)[A-Z]\w+$`)
	quotedIdentifier = regexp.MustCompile("`(\\w+)`")
)

// daemonNames lists the label and annotation keys, condition reasons and event reasons that the daemon has.
func daemonNames(build Build) ([]string, error) {
	used, err := daemonStrings(build.Checkout)
	if err != nil {
		return nil, err
	}
	documented, err := documentedWords(build.Checkout)
	if err != nil {
		return nil, err
	}
	return used.names(documented), nil
}

// names finds a reason that is put together only if it is among the documented words.
func (u usedStrings) names(documented []string) []string {
	var lines []string
	for text, typeNames := range u {
		if prefixedKey.MatchString(text) && !apiVersion.MatchString(text) {
			lines = append(lines, "key "+text)
		}
		if text != "" && slices.Contains(typeNames, "Reason") {
			lines = append(lines, "reason "+text)
		}
		if text != "" && slices.Contains(typeNames, "EventReason") {
			lines = append(lines, "event "+text)
		}
	}
	for _, word := range documented {
		if writeEvent.MatchString(word) && u.spell(word, maxParts) {
			lines = append(lines, "event "+word)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// maxParts is that of a reason like FailedManage + ConfigMap + Refs.
const maxParts = 3

// spell reports whether a word is at most so many of the strings, one after the other.
func (u usedStrings) spell(word string, parts int) bool {
	if _, whole := u[word]; whole || parts == 1 {
		return whole
	}
	for i := 1; i < len(word); i++ {
		if _, found := u[word[:i]]; found && u.spell(word[i:], parts-1) {
			return true
		}
	}
	return false
}

// lacks returns the released names that the strings no longer give. Their Go types are free to change.
func (u usedStrings) lacks(released []string) []string {
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool {
		_, name, _ := strings.Cut(line, " ")
		if writeEvent.MatchString(name) {
			return u.spell(name, maxParts)
		}
		return u.spell(name, 1)
	})
}

// documentedWords returns the identifiers that the manual puts in backticks.
func documentedWords(checkout string) (words []string, err error) {
	err = filepath.WalkDir(filepath.Join(checkout, "docs"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		page, err := os.ReadFile(path)
		for _, match := range quotedIdentifier.FindAllSubmatch(page, -1) {
			words = append(words, string(match[1]))
		}
		return err
	})
	return words, err
}
