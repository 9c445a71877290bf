[[include 0 "install" (identity "bundled-operator" "${namespace}")]]
