// Command operator is the operator that Seatrial's own scenarios test.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/seatrial/seatrial/operator"
	"github.com/seatrial/seatrial/operator/defect"
)

func main() {
	var options operator.Options
	name := flag.String("defect", os.Getenv("DEFECT"), "bug to put back ($DEFECT)")
	flag.StringVar(&options.Release, "release", "0.27.0", "release to be, which is the tag of the operand images")
	flag.StringVar(&options.Namespace, "namespace", cmp.Or(os.Getenv("NAMESPACE"), "default"), "namespace of the lease ($NAMESPACE)")
	flag.StringVar(&options.Pod, "pod", os.Getenv("POD_NAME"), "name of the pod that this runs in, if any ($POD_NAME)")
	flag.StringVar(&options.ProbeAddress, "probe-address", "", "address to serve /readyz on, if any")
	flag.Parse()

	var err error
	if options.Defect, err = defect.Parse(*name); err != nil {
		exit(2, err)
	}

	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	cluster, err := config.GetConfig()
	if err != nil {
		exit(1, err)
	}
	if err := operator.Run(signals.SetupSignalHandler(), cluster, options); err != nil {
		exit(1, err)
	}
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, "operator:", err)
	os.Exit(code)
}
