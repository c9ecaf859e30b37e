import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { platformStack } from "./platform";
import { shopStack } from "./shop";

// The empty kubeconfig stands for the files that kubectl would use.
const provider = new k8s.Provider("cluster", { kubeconfig: "", context: new pulumi.Config().require("context") });

export = pulumi.getStack() === "platform" ? platformStack(provider) : shopStack(provider);
