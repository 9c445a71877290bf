package kubelet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
)

var (
	// Like a kubelet, probes do not verify a pod's certificate.
	probeClient = &http.Client{
		Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if next.URL.Hostname() != via[0].URL.Hostname() {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	grpcClient = func() *http.Client {
		transport := &http.Transport{DisableKeepAlives: true, Protocols: new(http.Protocols)}
		transport.Protocols.SetUnencryptedHTTP2(true)
		return &http.Client{Transport: transport}
	}()
)

// check runs a probe once. A stub passes unless it is frozen.
func (i *instance) check(ctx context.Context, probe *corev1.Probe) error {
	ctx, cancel := context.WithTimeout(ctx, seconds(probe.TimeoutSeconds))
	defer cancel()
	switch {
	case i.isStub:
		return i.thawed.Pass(ctx)
	case probe.Exec != nil:
		return i.run(ctx, probe.Exec.Command)
	case probe.HTTPGet != nil:
		return i.get(ctx, probe.HTTPGet)
	case probe.GRPC != nil:
		return i.askHealth(ctx, probe.GRPC)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", i.target(probe.TCPSocket.Host, probe.TCPSocket.Port))
	if err != nil {
		return err
	}
	return conn.Close()
}

func (i *instance) hook(ctx context.Context, hook *corev1.LifecycleHandler) error {
	switch {
	case hook.Sleep != nil:
		return i.pause(ctx, time.Duration(hook.Sleep.Seconds)*time.Second)
	case i.isStub:
		return nil
	case hook.Exec != nil:
		return i.run(ctx, hook.Exec.Command)
	case hook.HTTPGet != nil:
		return i.get(ctx, hook.HTTPGet)
	}
	return nil
}

func (i *instance) target(host string, port intstr.IntOrString) string {
	return net.JoinHostPort(cmp.Or(host, i.address), strconv.Itoa(stub.Port(i.spec, port)))
}

func (i *instance) run(ctx context.Context, argv []string) error {
	output := newLog()
	code, err := i.process.Exec(ctx, argv, container.Streams{Out: output, Err: output})
	if output.close(); err == nil && code != 0 {
		return errors.New(cmp.Or(output.tail(), "exit code "+strconv.Itoa(code)))
	}
	return err
}

func (i *instance) get(ctx context.Context, action *corev1.HTTPGetAction) error {
	url := strings.ToLower(string(action.Scheme)) + "://" + i.target(action.Host, action.Port) + "/" + strings.TrimPrefix(action.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Header.Set("User-Agent", cmp.Or(request.UserAgent(), "kube-probe/sim"))
	request.Host = request.Header.Get("Host")
	response, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("HTTP probe failed with statuscode: %d", response.StatusCode)
	}
	return nil
}

// askHealth calls grpc.health.v1.Health/Check, whose messages have one field each.
func (i *instance) askHealth(ctx context.Context, action *corev1.GRPCAction) error {
	frame := func(message []byte) []byte {
		return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	}
	question := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), ptr.Deref(action.Service, ""))
	serving := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), 1)

	url := "http://" + i.target("", intstr.FromInt32(action.Port)) + "/grpc.health.v1.Health/Check"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(frame(question)))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	response, err := grpcClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxMessage))
	if err == nil && !bytes.Equal(answer, frame(serving)) {
		return errors.New("service unhealthy")
	}
	return err
}
