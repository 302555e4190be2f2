package document

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// summary has the position, kind and name of each document.
func summary(t *testing.T, documents []Document, err error) (lines []string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range documents {
		var object struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		}
		if err := d.Decode(&object); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, filepath.Base(d.Position())+" "+d.Type().Kind+" "+object.Name)
	}
	return lines
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const two = "# first\nname: ä\n---\nname: b # second\n"
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(two)
		return text
	}
	both := []string{"stdin:2  ä", "stdin:4  b"}
	for name, test := range map[string]struct {
		text string
		want []string
	}{
		"plain":           {two, both},
		"CRLF":            {strings.ReplaceAll(two, "\n", "\r\n"), both},
		"joined BOMs":     {"\uFEFF" + strings.ReplaceAll(two, "---\n", "---\n\uFEFF"), both},
		"UTF-16LE":        {utf16(unicode.LittleEndian), both},
		"UTF-16BE":        {utf16(unicode.BigEndian), both},
		"empty":           {"", nil},
		"only a comment":  {"# nothing", nil},
		"empty documents": {"---\n# Source: a\n--- # b\nname: a\n...\n---\n", []string{"stdin:4  a"}},
		"directive":       {"%YAML 1.1\n---\nname: a", []string{"stdin:3  a"}},
		"marker in text":  {"name: |\n  ---\n", []string{"stdin:1  ---\n"}},
		"flow style":      {"{name: a}\n--- {name: b}", []string{"stdin:1  a", "stdin:2  b"}},
		"JSON stream": {
			"\n{\n\t\"name\": \"a\\/\"\n}\n{\"name\": \"\\ud83d\\ude00\"}{\"name\": \"c\"}",
			[]string{"stdin:2  a/", "stdin:5  😀", "stdin:5  c"},
		},
		"JSON in YAML": {"{\"name\": \"a\"}\n---\nname: b", []string{"stdin:1  a", "stdin:3  b"}},
		"List": {
			"---\n---\nkind: List\nitems:\n- &a {kind: A, name: a}\n- <<: *a\n  name: b\n",
			[]string{"stdin:5 A a", "stdin:6 A b"},
		},
		"List of a kind": {"{\"kind\": \"StackList\", \"items\": [\n{\"name\": \"a\"}]}", []string{"stdin:2 Stack a"}},
		"empty List":     {"kind: List\nitems: []\n---\nkind: List\nitems:\n", nil},
		"not a List":     {"kind: AllowList\nname: a", []string{"stdin:1 AllowList a"}},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := Read(Stdin, strings.NewReader(test.text))
			if difference := cmp.Diff(test.want, summary(t, documents, err)); difference != "" {
				t.Errorf("(-want +have):\n%s", difference)
			}
		})
	}
}

func TestBadFiles(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"tab": {
			"a: 1\n---\nb:\n\tc: 1\n",
			"f:4: this is not YAML: found character that cannot start any token: indent with spaces",
		},
		"no-break space":   {"---\n---\na:\u00A01\nb: 2\n", "line 3 has a no-break space"},
		"Markdown":         {"```yaml\na: 1\n```\n", "remove the ``` lines"},
		"broken JSON":      {"{}\n\n{\"a\": 1,\n\"b\" 2}\n", "f:4: this is not JSON"},
		"JSON cut short":   {"{\"a\":\n[1,", "f:2: this is not JSON"},
		"text after":       {"  a: 1\nb: 2\n", "more follows"},
		"secret as alias":  {"a: *hunter2\n", "unknown anchor: quote a value"},
		"secret as key":    {"a: {{hunter2}}\n", "invalid map key: quote a value"},
		"Latin-1":          {"a: \xe4", "save it as UTF-8"},
		"UTF-16, unmarked": {"a\x00:\x00", "save it as UTF-8"},
		"joined Lists":     {"kind: List\nitems: [{}]\nitems: []\n", "f:3: items: is already set on line 2"},
		"too large":        {strings.Repeat(" ", MaxSize+1), "larger than 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Parse("f", strings.NewReader(test.text)); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("the error is %v, want %s", err, test.want)
			}
		})
	}
}

func TestFolder(t *testing.T) {
	folder := t.TempDir()
	if _, err := Read(folder, nil); err == nil || !strings.Contains(err.Error(), "has no .yaml") {
		t.Errorf("an empty folder gives %v", err)
	}
	files := map[string]string{"b.YML": "name: b", "a.json": `{"name": "a"}`, "README.md": "[", ".#b.yaml": "["}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	documents, err := Read(folder, nil)
	if difference := cmp.Diff([]string{"a.json:1  a", "b.YML:1  b"}, summary(t, documents, err)); difference != "" {
		t.Errorf("(-want +have):\n%s", difference)
	}
}
