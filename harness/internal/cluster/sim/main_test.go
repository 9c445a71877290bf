package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// asTool makes the test binary the program of the image "tool".
const asTool = "SIM_TEST_TOOL"

func TestMain(m *testing.M) {
	if os.Getenv(asTool) == "" {
		os.Exit(m.Run())
	}
	if err := tools[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

var tools = map[string]func(args []string) error{
	// serve answers with the host name, and is unhealthy while /tmp/sick exists.
	"serve": func([]string) error {
		server := &http.Server{Addr: ":8080", Protocols: new(http.Protocols)}
		server.Protocols.SetHTTP1(true)
		server.Protocols.SetUnencryptedHTTP2(true)
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			name, _ := os.Hostname()
			if _, err := os.Stat("/tmp/sick"); err == nil {
				w.WriteHeader(http.StatusInternalServerError)
			} else if r.URL.Path == "/grpc.health.v1.Health/Check" {
				name = "\x00\x00\x00\x00\x02\x08\x01"
			}
			_, _ = io.WriteString(w, name)
		})
		return server.ListenAndServe()
	},
	// deny is an admission webhook.
	"deny": func([]string) error {
		return http.ListenAndServeTLS(":9443", "/tls/cert", "/tls/key", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var review admissionv1.AdmissionReview
			if json.NewDecoder(r.Body).Decode(&review) == nil {
				review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "the pod says no"}}
				_ = json.NewEncoder(w).Encode(review)
			}
		}))
	},
	"get": func(args []string) error {
		response, err := (&http.Client{Timeout: 2 * time.Second}).Get(args[0])
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.Copy(os.Stdout, response.Body)
		return err
	},
	"dial": func(args []string) error {
		_, err := net.DialTimeout(args[0], args[1], time.Second)
		return err
	},
	"srv": func(args []string) error {
		_, records, err := net.LookupSRV("", "", args[0])
		for _, record := range records {
			fmt.Printf("%s:%d", record.Target, record.Port)
		}
		return err
	},
	// echo answers datagrams, and ping counts the answers to 400.
	"echo": func([]string) error {
		conn, err := net.ListenPacket("udp", ":7000")
		for packet := make([]byte, 16); err == nil; {
			var from net.Addr
			if _, from, err = conn.ReadFrom(packet); err == nil {
				_, err = conn.WriteTo(packet, from)
			}
		}
		return err
	},
	"ping": func(args []string) error {
		conn, err := net.Dial("udp", args[0])
		if err != nil {
			return err
		}
		answers := 0
		for range 8 { // in bursts that fit a socket's buffer
			for range 50 {
				_, _ = conn.Write([]byte("ping"))
			}
			for conn.SetReadDeadline(time.Now().Add(200*time.Millisecond)) == nil {
				if _, err := conn.Read(make([]byte, 16)); err != nil {
					break
				}
				answers++
			}
		}
		fmt.Print(answers)
		return nil
	},
	"list-secrets": func([]string) error {
		config, err := rest.InClusterConfig()
		if err != nil {
			return err
		}
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(context.Background(), metav1.ListOptions{})
		return err
	},
	"interfaces": func([]string) error {
		all, err := net.Interfaces()
		var names []string
		for _, one := range all {
			if one.Flags&net.FlagUp != 0 {
				names = append(names, one.Name)
			}
		}
		fmt.Print(strings.Join(names, " "))
		return err
	},
	"harness": runHarness,
}
