package compat

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// goDeclarations returns the source of pkg/ without comments and function bodies, as a txtar archive.
// Unlike the export data that apidiff's own command stores, that can be read by a person and by any later Go.
func goDeclarations(build Build) ([]string, error) {
	checkout := os.DirFS(build.Checkout)
	archive := new(txtar.Archive)
	err := fs.WalkDir(checkout, "pkg", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(checkout, name)
		if err != nil {
			return err
		}
		declarations, err := declarationsOf(name, source)
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: declarations})
		return err
	})
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(txtar.Format(archive)), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), nil
}

// declarationsOf keeps unexported types and fields, as they decide whether an exported type is comparable.
func declarationsOf(name string, source []byte) ([]byte, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, 0)
	if err != nil {
		return nil, err
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(declaration ast.Decl) bool {
		function, ok := declaration.(*ast.FuncDecl)
		return ok && function.Recv == nil && !function.Name.IsExported()
	})
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
	// A package that only the bodies used need not exist when the declarations are read again.
	for _, spec := range slices.Clone(file.Imports) {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if !astutil.UsesImport(file, imported) {
			var alias string
			if spec.Name != nil {
				alias = spec.Name.Name
			}
			astutil.DeleteNamedImport(positions, file, alias, imported)
		}
	}
	var text bytes.Buffer
	err = format.Node(&text, positions, file)
	return text.Bytes(), err
}

// goAPIBreaks returns what apidiff finds incompatible between released declarations and a checkout's packages.
func goAPIBreaks(released []string, today Build) ([]string, error) {
	positions := token.NewFileSet()
	filesByPackage := map[string][]*ast.File{}
	needed := []string{"./pkg/..."}
	for _, stored := range txtar.Parse([]byte(strings.Join(released, "\n"))).Files {
		file, err := parser.ParseFile(positions, stored.Name, stored.Data, 0)
		if err != nil {
			return nil, err
		}
		packagePath := path.Join(productModule, path.Dir(stored.Name))
		filesByPackage[packagePath] = append(filesByPackage[packagePath], file)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			needed = append(needed, imported)
		}
	}
	present, err := loadTypes(today.Checkout, needed)
	if err != nil {
		return nil, err
	}

	var breaks []string
	config := types.Config{Importer: present, IgnoreFuncBodies: true}
	for _, packagePath := range slices.Sorted(maps.Keys(filesByPackage)) {
		was, err := config.Check(packagePath, positions, filesByPackage[packagePath], nil)
		if err != nil {
			return nil, fmt.Errorf("the released %s does not compile against today's packages: %w", packagePath, err)
		}
		breaks = append(breaks, incompatibleChanges(was, present[packagePath])...)
	}
	return breaks, nil
}

func incompatibleChanges(was, is *types.Package) (breaks []string) {
	if is == nil {
		return []string{was.Path() + " is gone"}
	}
	for _, change := range apidiff.Changes(was, is).Changes {
		if !change.Compatible {
			breaks = append(breaks, was.Path()+": "+change.Message)
		}
	}
	return breaks
}

// typesByPath is a types.Importer of packages that are already loaded.
type typesByPath map[string]*types.Package

func loadTypes(checkout string, patterns []string) (typesByPath, error) {
	loaded, err := loadPackages(checkout, packages.NeedImports, patterns...)
	byPath := typesByPath{}
	for _, p := range loaded {
		byPath[p.PkgPath] = p.Types
	}
	return byPath, err
}

// Import implements types.Importer.
func (t typesByPath) Import(packagePath string) (*types.Package, error) {
	if p, ok := t[packagePath]; ok {
		return p, nil
	}
	return nil, fmt.Errorf("%s is not loaded", packagePath)
}
