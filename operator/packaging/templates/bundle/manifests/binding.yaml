[[include 0 "binding" (identity "bundled-operator-olm" "${namespace}")]]
