package reload

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

// content is what one read of a path came to. What is parsed is this text, and never that of a later read.
type content struct {
	parts []part
	err   error
	// streamed means that it came from a pipe or the like, which cannot be read again.
	streamed bool
}

// part is the text of one file.
type part struct{ name, text string }

// read takes the paths that document.Read takes.
func read(path string) content {
	if path == document.Stdin {
		text, err := readText(os.Stdin)
		return content{parts: []part{{"stdin", text}}, err: err, streamed: true}
	}
	info, err := os.Stat(path)
	if err != nil {
		return content{err: err}
	}
	paths := []string{path}
	if info.IsDir() {
		if paths, err = document.FilesIn(path); err != nil {
			return content{err: err}
		}
	}
	c := content{streamed: !info.IsDir() && !info.Mode().IsRegular()}
	for _, name := range paths {
		text, err := readFile(name)
		if err != nil {
			return content{err: err}
		}
		c.parts = append(c.parts, part{name, text})
	}
	return c
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

// readText reads just enough of a huge file for the parser to refuse it.
func readText(in io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(in, document.MaxSize+1))
	return string(text), err
}

func (c content) equal(other content) bool {
	return slices.Equal(c.parts, other.parts) && (c.err == nil) == (other.err == nil)
}

// documents refuses a content without any, which is how a file looks when a writer has just truncated it.
func (c content) documents(path string) ([]document.Document, error) {
	var all []document.Document
	problems := []error{c.err}
	for _, p := range c.parts {
		documents, err := document.Parse(p.name, strings.NewReader(p.text))
		all = append(all, documents...)
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s is empty: give its list, which may be []", path)
	}
	return all, nil
}
