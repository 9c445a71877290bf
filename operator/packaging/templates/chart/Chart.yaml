apiVersion: v2
name: bundled-operator
description: The operator that Seatrial's own scenarios test
version: [[.Version]]
appVersion: "[[.Version]]"
