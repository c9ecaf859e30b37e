/** Mocks for unit tests of a program that uses this package. They need no CLI and read no cluster. */
import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { InputError, REPORT_REFUSAL } from "../core/problems";
import { pendingRegistrations } from "../core/sdk-internals";
import { revealed } from "../core/secrets";
import { certRequest, locallySignedCert, privateKey, selfSignedCert } from "./tls";

/** A resource as the program registered it. */
export interface MockedResource {
  /** Its type token, such as `kubernetes:core/v1:Secret`. */
  readonly type: string;
  /** Its name in Pulumi. */
  readonly name: string;
  /**
   * Its inputs, with secrets as their plain values. A Secret's or ConfigMap's data is on its `SecretPatch` or
   * `ConfigMapPatch`.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- As in Pulumi's own mocks, so that tests can index it.
  readonly inputs: Record<string, any>;
  /** The provider's URN and id. Undefined for the default provider. */
  readonly provider: string | undefined;
}

/** Mocks for `pulumi.runtime.setMocks`, which also record what the program declares. */
export interface LinkerdMocks extends pulumi.runtime.Mocks {
  /** Every resource so far, components included, in the order of registration. */
  readonly resources: MockedResource[];
  /**
   * Resolves once every resource that the program has declared is in `resources`. It rejects, once, with an
   * `InputError` if a component refused its args.
   */
  settled(): Promise<void>;
}

const SIMULATED: Readonly<Record<string, (inputs: never) => object | Promise<object>>> = {
  "tls:index/privateKey:PrivateKey": privateKey,
  "tls:index/certRequest:CertRequest": certRequest,
  "tls:index/selfSignedCert:SelfSignedCert": selfSignedCert,
  "tls:index/locallySignedCert:LocallySignedCert": locallySignedCert,
  "random:index/randomId:RandomId": randomId,
};

/**
 * Mocks under which the components run with no CLI and no cluster. `PrivateKey`, `CertRequest`, `SelfSignedCert`,
 * `LocallySignedCert` and `RandomId` give real results. Every other resource, and every call, goes to `own.newResource`
 * and `own.call`, which may be mocks that you already have; without them, the inputs come back as the outputs. A chart
 * has no children, and the checks against the live cluster do not run.
 *
 * @see docs/library.md
 */
export function linkerdMocks(own: Partial<pulumi.runtime.Mocks> = {}): LinkerdMocks {
  const resources: MockedResource[] = [];
  let refusal: InputError | undefined;
  let waiting = 0;
  return {
    resources,
    async newResource(given) {
      const { type, name } = given;
      const inputs = revealed(given.inputs) as MockedResource["inputs"];
      // A refusal leaves some secrets without a value, and the SDK never finishes a resource that returns such a secret.
      const args = refusal ? { ...given, inputs } : given;
      // The engine would never have seen the objects of a refused program.
      if (!refusal || !type.startsWith("kubernetes:"))
        resources.push({ type, name, inputs, provider: args.provider || undefined });
      const simulate = SIMULATED[type];
      if (!simulate && own.newResource) return own.newResource(args);
      const isKnown = !refusal && !pulumi.containsUnknowns(inputs);
      return {
        id: args.id || `${name}-id`,
        state: { ...args.inputs, ...(isKnown && (await simulate?.(inputs as never))) },
      };
    },
    call(args) {
      if (args.token !== REPORT_REFUSAL) return own.call ? own.call(args) : args.inputs;
      const error = new InputError(args.inputs.subject, args.inputs.problems);
      // A test that never asks must still see why its resources are missing.
      if (waiting === 0 || refusal) console.error(error.message);
      refusal ??= error;
      return { isTaken: true };
    },
    async settled() {
      waiting++;
      await pendingRegistrations(pulumi.runtime).finally(() => waiting--);
      const error = refusal;
      refusal = undefined;
      if (error) throw error;
    },
  };
}

function randomId({ byteLength, prefix = "" }: { byteLength: number; prefix?: string }): object {
  const bytes = randomBytes(byteLength);
  return {
    hex: prefix + bytes.toString("hex"),
    dec: prefix + BigInt(`0x${bytes.toString("hex")}`),
    b64Std: prefix + bytes.toString("base64"),
    b64Url: prefix + bytes.toString("base64url"),
  };
}
