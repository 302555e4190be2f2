// Package document reads YAML and JSON files as people save them, and decodes their documents strictly.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 16 << 20

// Stdin is the path that stands for the standard input.
const Stdin = "-"

// Read returns the documents of a file, of stdin, or of the YAML and JSON files directly in a folder.
// Empty documents are left out, and a Kubernetes List gives its items.
func Read(path string, stdin io.Reader) ([]Document, error) {
	if path == Stdin {
		return Parse("stdin", stdin)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readFolder(path)
	}
	return readFile(path)
}

func readFile(path string) ([]Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(path, file)
}

// FilesIn returns the paths of a folder's YAML and JSON files, of which there must be one.
// It skips hidden entries, such as editors' locks and the inner copies of a mounted ConfigMap.
func FilesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		name := strings.ToLower(entry.Name())
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
		return entry.IsDir() || strings.HasPrefix(name, ".") || !isManifest
	})
	if len(entries) == 0 {
		return nil, fmt.Errorf(
			"%s has no .yaml, .yml or .json file directly in it: name a file, or the folder that holds them", folder)
	}
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(folder, entry.Name())
	}
	return paths, nil
}

func readFolder(folder string) ([]Document, error) {
	paths, err := FilesIn(folder)
	if err != nil {
		return nil, err
	}
	var all []Document
	var problems []error
	for _, path := range paths {
		documents, err := readFile(path)
		all = append(all, documents...)
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return all, nil
}

// Parse is Read for one stream. The name is for errors.
func Parse(name string, in io.Reader) ([]Document, error) {
	raw, err := io.ReadAll(io.LimitReader(in, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(raw) > MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB: split it", name, MaxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is not text in UTF-8, or in UTF-16 with a byte-order mark: save it as UTF-8", name)
	}
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	// If several files were concatenated, each may have brought its own byte-order mark.
	return split(name, strings.ReplaceAll(plain, "\n\uFEFF", "\n"))
}
