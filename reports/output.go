package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// Output is a report's folder, held by one writer until Close.
type Output struct {
	Dir  string
	lock *flock.Flock
}

// OpenOutput makes dir if it is missing. It refuses a folder that another writer
// holds, or in which a report would replace or mingle with files that Seatrial
// did not write.
func OpenOutput(dir string) (*Output, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// The lock is on the folder itself, so it leaves no file, and ends with a killed process.
	o := &Output{Dir: dir, lock: flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	// An error means a file system without locks, which is no reason to give no report.
	if held, err := o.lock.TryLock(); err == nil && !held {
		return nil, fmt.Errorf("another seatrial is writing its report into %s; give each a folder of its own", dir)
	}
	if foreign := o.foreign(); len(foreign) > 0 {
		err := fmt.Errorf("%s holds %s, which Seatrial did not write and a report needs the place of; choose another folder", dir, strings.Join(foreign, ", "))
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// Close lets the next writer have the folder.
func (o *Output) Close() error { return o.lock.Unlock() }

// Withdraw replaces the folder's report by one that says that it is unfinished, so
// that a writer which is killed leaves no earlier report to be taken for its own.
// release is the writer's version.
func (o *Output) Withdraw(release string) error {
	for _, format := range slices.Backward(formats) {
		if err := os.Remove(filepath.Join(o.Dir, format.file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return o.Write(&Report{
		Seatrial: release, Interrupted: true, Gaps: []string{"the seatrial that began this report is still running, or was killed"},
	}, WriteOptions{})
}

// runFolder is the path of a run's folder: its name ends in a digest of the run's id, and the repeat.
var runFolder = regexp.MustCompile(`^runs/([a-z0-9-]+-)?[0-9a-f]{8}(-\d+)*$`)

// foreign names what is in a report's way. Files are known by their content: a
// marker would not notice one that was replaced, and CI artifacts drop hidden files.
func (o *Output) foreign() []string {
	var names []string
	for _, format := range formats {
		if !format.mayReplace(o.Dir) {
			names = append(names, format.file)
		}
	}
	// What the user has added to the runs of a report stays as it is.
	_, err := os.Stat(filepath.Join(o.Dir, reportFile))
	hasReport := err == nil && !slices.Contains(names, reportFile)
	entries, err := os.ReadDir(filepath.Join(o.Dir, "runs"))
	others := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".") && !runFolder.MatchString("runs/"+entry.Name())
	})
	if others && !hasReport || err != nil && !errors.Is(err, fs.ErrNotExist) {
		names = append(names, "runs")
	}
	return names
}
