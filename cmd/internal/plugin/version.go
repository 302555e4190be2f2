package plugin

import "github.com/spf13/cobra"

func (e *env) newVersion(version string) *cobra.Command {
	command := &cobra.Command{
		Use:               "version",
		Short:             "Print the version of this plugin",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			return show(e, map[string]string{"version": version}, version+"\n")
		},
	}
	e.addOutputFlag(command)
	return command
}
