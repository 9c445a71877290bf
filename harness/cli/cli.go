// Package cli is the seatrial command line. It lives under harness so that the
// parts it drives can stay internal; cmd/seatrial only calls Main.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/reports"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitNoAnswer    = 3
	exitInterrupted = 130
)

// exitError ends the program with a code. Any other error is bad input.
type exitError struct {
	code int
	// cause is nil if all has been said.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

func exit(code int) error { return &exitError{code: code} }

// noAnswer is an error of the machine, not of the user or the operator.
func noAnswer(cause error) error { return &exitError{code: exitNoAnswer, cause: cause} }

// Main runs a seatrial command, and returns its exit code.
func Main(args []string) int {
	stderr := silenceLibraries()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Ctrl-C also ends the reader of a pipe, such as tee. The report must still be
	// written. Children would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := rootCommand()
	root.SetArgs(asPlugin(root, os.Args[0], args))
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	code := 0
	if exiting, ok := errors.AsType[*exitError](err); ok {
		code, err = exiting.code, exiting.cause
	} else if err != nil {
		code = exitBadInput
	}
	if err != nil {
		printLines(stderr, err.Error())
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return code
}

// silenceLibraries returns the standard error, which the command then has to
// itself. client-go reports each broken watch, which under faults is no news,
// and Kustomize prints its advice in every run, and takes no writer.
func silenceLibraries() *os.File {
	stderr := os.Stderr
	klog.SetLogger(logr.Discard())
	log.SetOutput(io.Discard)
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = null
	}
	return stderr
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "seatrial",
		Short: "Test Kubernetes operators under faults, and learn why they get stuck",
		Long: `Seatrial installs an unmodified operator, runs a scenario against it while faults
are injected, and says whether the operator kept its promises and, if not, why.

Exit codes: 0 all passed; 1 an operator failed; 2 bad input; 3 no full answer; 130 interrupted.`,
		Version:       campaign.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().Bool("offline", false, "pull no image, and let no cluster reach the network (or SEATRIAL_OFFLINE=1)")
	root.PersistentFlags().Bool("verbose", false, "print each cause of a failure with its whole chain, and all the evidence for a pass")
	root.AddCommand(
		cleanCommand(),
		compareCommand(),
		doctorCommand(),
		explainCommand(),
		exploreCommand(),
		initCommand(),
		libraryCommand(),
		listCommand(),
		matrixCommand(),
		packCommand(),
		proveCommand(),
		reportCommand(),
		runCommand(),
		schemaCommand(),
		validateCommand(),
	)
	return root
}

func printRun(cmd *cobra.Command, run reports.Run) {
	if verbose, _ := cmd.Flags().GetBool("verbose"); verbose {
		reports.PrintRunInFull(cmd.OutOrStdout(), run)
	} else {
		reports.PrintRun(cmd.OutOrStdout(), run)
	}
}

// some requires at least one argument, and says what it is.
func some(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s; see %[1]s --help", cmd.CommandPath(), what)
		}
		return nil
	}
}
