package image

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
)

const libraryDir = "/.seatrial/lib"

// lddLine is "libc.so.6 => /lib/libc.so.6 (0x7f)", or for the loader "/lib64/ld.so (0x7f)".
var lddLine = regexp.MustCompile(`(?m)^\s*(?:(\S+) => )?(/.*) \(0x`)

// libraries returns what a dynamically linked program loads on this machine, by
// its path in an image, and the command that starts the program with them. A
// script, or any program on a machine other than Linux, makes do with the node's.
func libraries(binary string) (files map[string]string, loader []string, err error) {
	files = map[string]string{}
	if runtime.GOOS != "linux" || !dynamic(binary) {
		return files, nil, nil
	}
	listing, err := exec.Command("ldd", binary).Output()
	if err != nil {
		return nil, nil, fmt.Errorf("ldd %s: %w", binary, err)
	}
	for _, match := range lddLine.FindAllStringSubmatch(string(listing), -1) {
		name, file := match[1], match[2]
		if name == "" || path.IsAbs(name) {
			name = "ld.so"
			loader = []string{path.Join(libraryDir, name), "--library-path", libraryDir}
		}
		files[path.Join(libraryDir, name)] = file
	}
	return files, loader, nil
}

func dynamic(binary string) bool {
	file, err := elf.Open(binary)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
