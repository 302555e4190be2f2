package compat

// Part is a piece of the surface that can be read without a cluster.
type Part struct {
	// File is where a release keeps it.
	File string
	// List returns a build's lines for that file.
	List func(Build) ([]string, error)
	// Breaks says how a build fails a user of the released lines. It is empty if it does not.
	Breaks func(released []string, today Build) ([]string, error)
}

// Parts returns all of them.
func Parts() []Part {
	return []Part{
		{File: "kinds.txt", List: crdNames, Breaks: missingFrom(crdNames)},
		{File: "fields.txt", List: crdFields, Breaks: fieldBreaks},
		{File: "commands.txt", List: commandLines, Breaks: missingFrom(commandLines)},
		{File: "names.txt", List: daemonNames, Breaks: nameBreaks},
		{File: "pkg.txtar", List: goDeclarations, Breaks: goAPIBreaks},
	}
}

func missingFrom(list func(Build) ([]string, error)) func([]string, Build) ([]string, error) {
	return func(released []string, today Build) ([]string, error) {
		lines, err := list(today)
		if err != nil {
			return nil, err
		}
		return Missing(released, lines), nil
	}
}

func fieldBreaks(released []string, today Build) ([]string, error) {
	lines, err := crdFields(today)
	if err != nil {
		return nil, err
	}
	return narrowedFields(released, lines)
}

func nameBreaks(released []string, today Build) ([]string, error) {
	used, err := daemonStrings(today.Checkout)
	if err != nil {
		return nil, err
	}
	return used.lacks(released), nil
}
