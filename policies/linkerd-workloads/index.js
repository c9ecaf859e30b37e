require("./dist/policies/serve").serve("linkerd-workloads");
