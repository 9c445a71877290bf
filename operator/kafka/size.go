package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/seatrial/seatrial/operator/defect"
)

// bytesOf rounds a size up to whole bytes. The API server returns one that is
// not whole, such as 4.1Ti, in thousandths: 4507997673881600m.
func (p *pass) bytesOf(ctx context.Context, size resource.Quantity) (int64, error) {
	if p.Defect != defect.FractionalSizeHang {
		return size.Value(), nil
	}

	// The result is delivered only on success, and awaited without a deadline.
	result := make(chan int64, 1)
	go func() {
		if bytes, err := parseBytes(size.String()); err == nil {
			result <- bytes
		}
	}()
	for progress := time.Tick(5 * time.Second); ; {
		select {
		case bytes := <-result:
			return bytes, nil
		case <-progress:
			log.FromContext(ctx).Info("reconciliation is in progress")
		case <-p.shutdown:
			return 0, errors.New("the operator is stopping")
		}
	}
}

// parseBytes knows the suffixes that people write for disks, which m is not.
func parseBytes(text string) (int64, error) {
	factors := map[string]int64{
		"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
	suffix := strings.TrimLeft(text, "0123456789")
	factor, ok := factors[suffix]
	if !ok {
		return 0, fmt.Errorf("size %s: unknown suffix %q", text, suffix)
	}
	number, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	return number * factor, err
}
