package binaries

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// stallLimit is how long a server may send nothing.
	stallLimit = 30 * time.Second
	// mostTries bounds the requests for one file, each going on from the last.
	mostTries = 10
)

var errChecksum = errors.New("the checksum does not match")

// checksumLine is a sum alone, or a line of sha256sum.
var checksumLine = regexp.MustCompile(`(?m)^([0-9a-f]{64})(?:[ \t]+\*?(\S+))?\s*$`)

// download returns the path of the file at url, verified by the list at
// checksums. The caller removes it. What a failed call has got stays in the
// cache, and the next goes on from there.
func download(ctx context.Context, url, checksums string, log *slog.Logger) (string, error) {
	name := path.Base(url)
	want, err := checksumOf(ctx, name, checksums)
	if err != nil {
		return "", err
	}
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	part := filepath.Join(cache, "downloads", name+"-"+want)
	if err := os.MkdirAll(filepath.Dir(part), 0o755); err != nil {
		return "", err
	}
	file, err := os.OpenFile(part, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o755)
	if err != nil {
		return "", err
	}
	defer file.Close()

	t := &transfer{url: url, file: file}
	resumed := t.have() > 0
	log.Info("downloading " + name)
	defer Progress(log, t.status)()
	err = t.complete(ctx, want)
	if resumed && errors.Is(err, errChecksum) { // what the cache held may be what was wrong
		err = t.complete(ctx, want)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return part, nil
}

func checksumOf(ctx context.Context, name, url string) (string, error) {
	list, err := getText(ctx, url)
	if err != nil {
		return "", err
	}
	for _, line := range checksumLine.FindAllStringSubmatch(list, -1) {
		if line[2] == "" || path.Base(line[2]) == name {
			return line[1], nil
		}
	}
	return "", fmt.Errorf("%s holds no checksum of %s", path.Base(url), name)
}

func getText(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	reply, err := get(ctx, url, 0)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	return strings.TrimSpace(string(text)), err
}

// get asks for a file from an offset on. The default client honours the proxy variables.
func get(ctx context.Context, url string, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which may hold a password
	}
	request.Header.Set("Accept-Encoding", "identity") // offsets count the file's own bytes
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode >= http.StatusMultipleChoices && reply.StatusCode != http.StatusRequestedRangeNotSatisfiable {
		_ = reply.Body.Close()
		return nil, fmt.Errorf("%s: %s", request.URL.Redacted(), reply.Status)
	}
	return reply, nil
}

// transfer appends to a file what it lacks of a URL's content.
type transfer struct {
	url   string
	file  *os.File
	total atomic.Int64
}

func (t *transfer) have() int64 {
	info, err := t.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

func (t *transfer) status() string {
	status := fmt.Sprintf("downloading %s: %d", path.Base(t.url), t.have()>>20)
	if total := t.total.Load(); total > 0 {
		status += fmt.Sprintf(" of %d", total>>20)
	}
	return status + " MiB"
}

// complete goes on after a broken connection for as long as that brings more.
// It empties a file whose checksum is wrong.
func (t *transfer) complete(ctx context.Context, want string) error {
	for try := 1; ; try++ {
		before := t.have()
		err := t.extend(ctx)
		if err == nil {
			break
		}
		if t.have() == before || try == mostTries || ctx.Err() != nil {
			return err
		}
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(t.file, 0, t.have())); err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want {
		return errors.Join(fmt.Errorf("%w: it is %s, and should be %s", errChecksum, got, want), t.file.Truncate(0))
	}
	return nil
}

func (t *transfer) extend(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing has arrived for %s", stallLimit)) })
	defer stall.Stop()
	reply, err := get(ctx, t.url, t.have())
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusRequestedRangeNotSatisfiable:
		return nil // the file is whole
	case http.StatusOK: // the server takes no ranges
		if err := t.file.Truncate(0); err != nil {
			return err
		}
	}
	if reply.ContentLength > 0 {
		t.total.Store(t.have() + reply.ContentLength)
	}
	_, err = io.Copy(t.file, io.TeeReader(reply.Body, postponer{stall}))
	return err
}

// postponer restarts a timer with each write.
type postponer struct{ timer *time.Timer }

func (p postponer) Write(data []byte) (int, error) {
	p.timer.Reset(stallLimit)
	return len(data), nil
}
