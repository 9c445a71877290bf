package proxy

import (
	"bufio"
	"context"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

var protocols = []string{"h2", "http/1.1"}

const pod = "/api/v1/namespaces/ns/pods/db-0"

// These are what OpenSSL's strict mode, the default of Python 3.13, insists on.
func TestCertificatesSuitStrictClients(t *testing.T) {
	authority, err := newAuthority()
	require.NoError(t, err)
	serving, err := issue(*authority, &net.TCPAddr{IP: net.ParseIP("192.0.2.1"), Port: 443})
	require.NoError(t, err)
	ca, err := x509.ParseCertificate(authority.Certificate[0])
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(serving.Certificate[0])
	require.NoError(t, err)

	assert.NotZero(t, ca.KeyUsage&x509.KeyUsageCertSign)
	assert.NotEmpty(t, ca.SubjectKeyId)
	assert.Equal(t, ca.SubjectKeyId, leaf.AuthorityKeyId)
	assert.False(t, leaf.IsCA)
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	for _, name := range []string{"192.0.2.1", "kubernetes.default.svc"} {
		_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name})
		assert.NoError(t, err)
	}
}

func TestAServerThatIsDownIsABrokenConnection(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			r := newRig(t, answer(http.StatusOK, stored))
			r.server.Close()
			_, err := fetch(clientOf(t, r.proxied, protocol), r.proxied.Host+pod)
			require.Error(t, err)
			assert.NotContains(t, err.Error(), "stream error")
			assert.Zero(t, r.recorded()[0].Code)
		})
	}
}

func TestCarriesAnUpgradeUntilClose(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
		_, _ = io.Copy(conn, buffered)
		_ = conn.Close()
	})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.proxied.Host+pod+"/exec", nil)
	require.NoError(t, err)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}}
	reply, err := clientOf(t, r.proxied, "http/1.1").Do(request)
	require.NoError(t, err)
	defer func() { _ = reply.Body.Close() }()
	_, err = io.WriteString(reply.Body.(io.Writer), "ping\n")
	require.NoError(t, err)
	stream := bufio.NewReader(reply.Body)
	echo, err := stream.ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "ping\n", echo)
	assert.Equal(t, http.StatusSwitchingProtocols, r.recorded()[0].Code)
	assert.Zero(t, r.InFlight())

	require.NoError(t, r.Close())
	_, err = stream.ReadByte()
	assert.Error(t, err)
}

func TestALostReplyFollowsTheEffect(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			r := newRig(t, answer(http.StatusOK, stored))
			r.Intercept(Hook{Fault: "lost", Reply: func(Call) Disturbance { return Disturbance{Lose: true} }})
			_, err := fetch(clientOf(t, r.proxied, protocol), r.proxied.Host+pod)
			require.Error(t, err)
			require.Len(t, r.recorded(), 1)
			assert.Equal(t, http.StatusOK, r.recorded()[0].Code)
			assert.Equal(t, "lost", r.recorded()[0].Fault)
		})
	}
}

func TestAHookSeesOnlyItsOperator(t *testing.T) {
	var reached atomic.Int32
	r := newRig(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	other := r.serveOperator(t, "other")
	busy := apierrors.NewTooManyRequests("busy", 1).Status()
	remove := r.Intercept(Hook{Operator: "other", Request: func(context.Context, Call) Disturbance { return Disturbance{Status: &busy} }})
	status := func(config *rest.Config) int {
		code, err := fetch(clientOf(t, config, "h2"), config.Host+pod)
		require.NoError(t, err)
		return code
	}
	assert.Equal(t, http.StatusTooManyRequests, status(other))
	assert.Zero(t, reached.Load())
	assert.Equal(t, http.StatusOK, status(r.proxied))
	remove()
	assert.Equal(t, http.StatusOK, status(other))
}

func TestAFenceLetsNothingOfTheOldProcessThrough(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			var reached atomic.Int32
			r := newRig(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
			fenced := make(chan func() int, 1)
			remove := r.Intercept(Hook{Recorded: func(Call) { fenced <- r.Fence("op") }})

			// The dying process has one request answered, and then tries another.
			life, die := context.WithCancel(t.Context())
			dying := clientOf(t, r.proxied, protocol)
			results := make(chan error, 2)
			send := func() {
				request, _ := http.NewRequestWithContext(life, http.MethodDelete, r.proxied.Host+pod, nil)
				reply, err := dying.Do(request)
				if err == nil {
					_ = reply.Body.Close()
				}
				results <- err
			}
			go send()
			lift := <-fenced
			remove()
			go send()
			assert.Never(t, func() bool { return len(results) > 0 || reached.Load() > 1 }, 200*time.Millisecond, tick)

			// Its successor may connect before the fence is lifted.
			successor := make(chan error, 1)
			go func() {
				_, err := fetch(clientOf(t, r.proxied, protocol), r.proxied.Host+pod)
				successor <- err
			}()
			die()
			assert.Error(t, <-results)
			assert.Error(t, <-results)
			assert.Equal(t, 1, lift())
			assert.NoError(t, <-successor)
			assert.EqualValues(t, 2, reached.Load())
		})
	}
}

func TestAFloodWaitsItsTurn(t *testing.T) {
	const flood = maxInFlight + 50
	var reached atomic.Int32
	release := make(chan struct{})
	r := newRig(t, func(http.ResponseWriter, *http.Request) {
		if reached.Add(1) > 1 {
			<-release
		}
	})
	client := clientOf(t, r.proxied, "h2")
	get := func() {
		_, err := fetch(client, r.proxied.Host+pod)
		assert.NoError(t, err)
	}
	get() // opens the connections that the rest share
	var requests sync.WaitGroup
	for range flood {
		requests.Go(get)
	}
	assert.Eventually(t, func() bool { return r.InFlight() == flood && reached.Load() > maxInFlight }, patience, tick)
	assert.EqualValues(t, maxInFlight+1, reached.Load())
	close(release)
	requests.Wait()
	assert.Eventually(t, func() bool { return r.InFlight() == 0 }, patience, tick)
}
