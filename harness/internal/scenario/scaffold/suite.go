package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// SuiteFileName is the name of the scenario for a repository's own tests.
const SuiteFileName = "seatrial-suite.yaml"

// chooseSuite finds the command for the repository's Chainsaw or KUTTL tests.
func (p *project) chooseSuite() error {
	why := given
	if p.suite.Command = slices.Concat(commands(p.options.Suite)...); len(commands(p.options.Suite)) > 1 {
		p.suite.Command = []string{"sh", "-c", p.options.Suite}
	}
	if p.suite.Command == nil {
		p.suite, why = p.chainsaw(), "Chainsaw tests"
	}
	if p.suite.Command == nil {
		p.suite, why = p.kuttl(), "KUTTL tests"
	}
	if p.suiteInstalls {
		why += ", which install the operator themselves"
	}
	if p.suite.Command != nil {
		p.guess("suite", "'"+cmp.Or(p.options.Suite, strings.Join(p.suite.Command, " "))+"'", why)
	}
	return nil
}

// chainsaw takes the folder named e2e, or else the one with most tests. Others mostly need more on the cluster.
func (p *project) chainsaw() scenario.Suite {
	tests := map[string]int{}
	for _, dir := range p.folders("chainsaw-test.yaml", "chainsaw-test.yml") {
		parts := strings.Split(dir, "/")
		tests[path.Join(parts[:min(len(parts)-1, 2)]...)]++
	}
	if len(tests) == 0 {
		return scenario.Suite{}
	}
	dir := bestFirst(slices.Sorted(maps.Keys(tests)), func(dir string) int { return 1000*count(path.Base(dir) == "e2e") + tests[dir] })[0]
	command := []string{"chainsaw", "test", cmp.Or(dir, "."), "--report-format", "JUNIT-TEST"}
	for _, file := range p.holding("Configuration") {
		if !p.exists(".chainsaw.yaml") && strings.Contains(file, "chainsaw") { // which it reads by itself
			return scenario.Suite{Command: append(command, "--config", file)}
		}
	}
	return scenario.Suite{Command: command}
}

var deployment = regexp.MustCompile(`\bmake\b.* deploy( |$)|\bhelm (install|upgrade)\b.* \./|config/default\b`)

// deploys reports whether a TestSuite's commands install the repository's operator.
func deploys(commands *yamltree.Node) bool {
	return commands != nil && slices.ContainsFunc(commands.Items, func(item *yamltree.Node) bool {
		line := cmp.Or(item.Get("command"), item.Get("script"))
		return line != nil && slices.ContainsFunc(logicalLines([]byte(line.Text)), deployment.MatchString)
	})
}

// kuttl runs where the configuration's test folders are found, and starts no cluster of its own.
func (p *project) kuttl() scenario.Suite {
	for _, file := range p.holding("TestSuite") {
		trees, _ := yamltree.Parse(file, p.text(file)) // it may be a template
		if len(trees) == 0 || trees[0].Get("testDirs") == nil || len(trees[0].Get("testDirs").Items) == 0 {
			continue
		}
		suite := scenario.Suite{}
		if !p.exists(trees[0].Get("testDirs").Items[0].Text) {
			suite.Dir, file = path.Dir(file), path.Base(file)
		}
		p.suiteInstalls = deploys(trees[0].Get("commands"))
		suite.Command = []string{"kubectl", "kuttl", "test", "--config", file, "--start-kind=false", "--start-control-plane=false", "--report", "xml"}
		return suite
	}
	return scenario.Suite{}
}
