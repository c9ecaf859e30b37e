/** The program behind `Pulumi.yaml`. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Mesh } from "../components/mesh";
import { readConfig } from "./config";

const { kubeContext, ...args } = readConfig(pulumi.getProject(), pulumi.getStack(), pulumi.runtime.allConfig());

const provider = new k8s.Provider("cluster", { context: kubeContext });
const mesh = new Mesh("mesh", args, { provider });

export const { trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep } = mesh;
