// Command sites is the operator that Seatrial's verdicts are tested on.
package main

import (
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/seatrial/seatrial/operator/sites"
)

func main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := sites.Run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), sites.Habit(os.Getenv("HABIT"))); err != nil {
		slog.Error("sites", "error", err)
		os.Exit(1)
	}
}
