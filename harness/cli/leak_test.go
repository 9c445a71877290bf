package cli_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// blab is an operator that logs its environment and every Secret in several
// encodings, and a password of its own some time before it stores that.
func blab() {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	secrets := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(os.Getenv("NAMESPACE"))
	tell := func(value string) {
		quoted, _ := json.Marshal(value)
		fmt.Printf("I know %s or %s or %s or %x\n", quoted, url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte("me:"+value)), value)
	}
	for _, variable := range os.Environ() {
		_, value, _ := strings.Cut(variable, "=")
		tell(value)
	}
	tell("leak-generated-1")
	list, err := secrets.List(context.Background(), metav1.ListOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, secret := range list.Items {
		for _, value := range secret.Data {
			tell(string(value))
		}
	}
	time.Sleep(3 * time.Second) // longer than the history holds a record back
	generated := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "generated"}, StringData: map[string]string{"value": "leak-generated-1"}}
	if _, err := secrets.Create(context.Background(), generated, metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	changes, err := secrets.Watch(context.Background(), metav1.ListOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for range changes.ResultChan() {
	}
}

// reveals PATTERN PATH... requires that a file at or under a path matches, in its
// name or in any encoding of its content. With ! none may.
func reveals(ts *testscript.TestScript, negated bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	var found []string
	for _, root := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			matches := map[string]bool{}
			decodings(entry.Name()+"\n"+filepath.Base(filepath.Dir(path))+"\n"+ts.ReadFile(path), 4, map[string]bool{}, func(text string) {
				for _, match := range pattern.FindAllString(text, -1) {
					if !matches[match] {
						matches[match], found = true, append(found, strings.TrimPrefix(path, ts.MkAbs(".")+"/")+": "+match)
					}
				}
			})
			return nil
		}))
	}
	if negated == (len(found) > 0) {
		ts.Fatalf("%d matches\n%s", len(found), strings.Join(found, "\n"))
	}
}

var (
	escape    = regexp.MustCompile(`%[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\["\\/n]|&#?\w+;`)
	base64Run = regexp.MustCompile(`[\w+/-]{12,}`)
)

// decodings calls see with text, and with all that is encoded in it.
func decodings(text string, depth int, seen map[string]bool, see func(string)) {
	if seen[text] || depth < 0 {
		return
	}
	seen[text] = true
	see(text)
	decodings(escape.ReplaceAllStringFunc(text, func(e string) string {
		if plain, err := strconv.Unquote(`"` + e + `"`); err == nil && e[0] == '\\' {
			return plain
		}
		plain, _ := url.PathUnescape(html.UnescapeString(e))
		return plain
	}), depth-1, seen, see)
	for _, run := range base64Run.FindAllString(text, -1) {
		if plain, err := hex.DecodeString(run); err == nil {
			decodings(string(plain), 0, seen, see)
		}
		plain, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(run))
		if zip, err := gzip.NewReader(bytes.NewReader(plain)); err == nil {
			plain, _ = io.ReadAll(zip)
			decodings(string(plain), depth-1, seen, see)
		} else {
			decodings(string(plain), 0, seen, see)
		}
	}
}
