<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="known-command" package="seatrial" id="0" timestamp="2026-12-29T07:02:36" hostname="localhost" tests="1" failures="1" errors="0" skipped="0" time="8.160">
    <properties></properties>
    <testcase name="known-command" classname="known-command" time="8.160">
      <failure message="exec: sh: exit status 1" type="exec">FAIL known-command  exec: sh: exit status 1&#xA;  sh: exit status 1&#xA;  at step &#34;exec sh&#34;, known.yaml:6&#xA;  emulated: nodes are simulated&#xA;  replay: seatrial run known.yaml --name known-command --seed 1&#xA;</failure>
    </testcase>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
  <testsuite name="known-field" package="seatrial" id="1" timestamp="2026-12-29T07:02:36" hostname="localhost" tests="1" failures="1" errors="0" skipped="0" time="9.190">
    <properties></properties>
    <testcase name="known-field" classname="known-field" time="9.190">
      <failure message="expect: ConfigMap/a does not match: data.y: expected &#34;missing&#34;, found nothing after 2s" type="expect">FAIL known-field  expect: ConfigMap/a does not match: data.y: expected &#34;missing&#34;, found nothing after 2s&#xA;  ConfigMap/a: data.y: expected &#34;missing&#34;, found nothing&#xA;  at step &#34;expect ConfigMap/a&#34;, known.yaml:15&#xA;  emulated: nodes are simulated&#xA;  replay: seatrial run known.yaml --name known-field --seed 1&#xA;</failure>
    </testcase>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
</testsuites>
