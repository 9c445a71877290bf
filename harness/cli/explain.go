package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
	"github.com/seatrial/seatrial/harness/internal/run/capture"
	"github.com/seatrial/seatrial/reports"
)

type explainFlags struct {
	kubeconfig, context, namespace, from, output string
	allNamespaces                                bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [KIND/NAME]",
		Short: "Say which custom resources are stuck, and why, in a live cluster or a dump",
		Long: `Say which custom resources are stuck, and why, in a live cluster or a dump. It only reads, and
asks for no Secret.

Exit codes: 0 nothing is stuck; 1 something is; 2 bad input; 3 it could not see enough.`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := f.query(args)
			if err != nil {
				return err
			}
			explain := f.explainLive
			if f.from != "" {
				explain = f.explainDump
			}
			result, err := explain(cmd, query)
			if err == nil {
				err = f.print(cmd, result)
			}
			switch {
			case err != nil:
				return err
			case result.Stuck():
				return exit(exitFailed)
			case result.Blind():
				return exit(exitNoAnswer)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE`, as for kubectl")
	flags.StringVar(&f.context, "context", "", "the kubeconfig's context, by `NAME`")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the `NAMESPACE`; by default the context's, or all of a dump")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look at all namespaces")
	flags.StringVar(&f.from, "from", "", "read a dump at `PATH`, a file or folder of saved objects, or - for stdin")
	flags.StringVarP(&f.output, "output", "o", "text", "text or json")
	cmd.MarkFlagsMutuallyExclusive("from", "kubeconfig")
	cmd.MarkFlagsMutuallyExclusive("from", "context")
	return cmd
}

func (f *explainFlags) query(args []string) (query snapshot.Query, err error) {
	if f.output != "text" && f.output != "json" {
		return query, fmt.Errorf("--output is text or json, not %q", f.output)
	}
	if !f.allNamespaces {
		query.Namespace = f.namespace
	}
	if problems := validation.IsDNS1123Label(query.Namespace); query.Namespace != "" && len(problems) > 0 {
		return query, fmt.Errorf("--namespace: %q is no name of a namespace", query.Namespace)
	}
	subject := strings.Join(args, "/")
	query.Kind, query.Name, _ = strings.Cut(subject, "/")
	if len(args) > 0 && (query.Kind == "" || strings.HasSuffix(subject, "/") || strings.Contains(query.Name, "/")) {
		return query, fmt.Errorf("%q is not KIND/NAME; a namespace goes with -n", subject)
	}
	return query, nil
}

func (f *explainFlags) explainDump(cmd *cobra.Command, query snapshot.Query) (snapshot.Result, error) {
	taken, err := capture.Dump(cmd.Context(), f.from, cmd.InOrStdin())
	if err != nil {
		return snapshot.Result{}, err
	}
	return taken.Explain(query)
}

// explainLive looks a second time if all that is unready has only just moved.
func (f *explainFlags) explainLive(cmd *cobra.Command, query snapshot.Query) (result snapshot.Result, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("there is no kubeconfig; name one with --kubeconfig, or a dump with --from")
	}
	if err == nil && query.Namespace == "" && !f.allNamespaces {
		query.ClusterScoped = true
		query.Namespace, _, err = kubeconfig.Namespace()
	}
	for again := false; err == nil; again = true {
		taken, failed := capture.Live(cmd.Context(), config, query)
		if failed != nil {
			return result, noAnswer(failed)
		}
		if result, err = taken.Explain(query); again || result.Stuck() || len(result.Changing) == 0 {
			break
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "%s has only just changed; looking again in %s\n", oneLine(result.Changing[0]), snapshot.Grace)
		select {
		case <-cmd.Context().Done():
		case <-time.After(snapshot.Grace + time.Second): // the cluster's times are whole seconds
		}
	}
	return result, err
}

func (f *explainFlags) print(cmd *cobra.Command, result snapshot.Result) error {
	out, notes := cmd.OutOrStdout(), cmd.OutOrStdout()
	if f.output == "json" {
		notes = cmd.ErrOrStderr()
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(map[string][]reports.Finding{"findings": append([]reports.Finding{}, result.Findings...)}); err != nil {
			return err
		}
	} else {
		reports.PrintStuck(out, result.Findings)
	}
	for _, line := range result.Summary() {
		fmt.Fprintln(notes, oneLine(line))
	}
	return nil
}

// asPlugin makes explain the command of kubectl seatrial, which runs this program as kubectl-seatrial.
func asPlugin(root *cobra.Command, program string, args []string) []string {
	if _, _, err := root.Find(args); filepath.Base(program) != "kubectl-seatrial" || err == nil && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return args
	}
	return append([]string{"explain"}, args...)
}
