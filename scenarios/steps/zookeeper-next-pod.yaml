# Follows the deletion of the first server's pod.
steps:
  - name: the next pod starts
    expect: {object: Pod/test-zk-server-primary-0, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - settle: {}
  - name: the data survived
    exec: {pod: test-zk-server-primary-0, command: [operand, read], output: before the second install}
