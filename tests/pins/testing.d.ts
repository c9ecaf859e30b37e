/* eslint-disable @typescript-eslint/no-explicit-any */
// The public declarations of the commit f680f3f. Programs were written against them, so this file never changes.
import * as pulumi from "@pulumi/pulumi";

export declare function linkerdMocks(own?: Partial<pulumi.runtime.Mocks>): LinkerdMocks;
export interface LinkerdMocks extends pulumi.runtime.Mocks {
  readonly resources: MockedResource[];
  settled(): Promise<void>;
}
export interface MockedResource {
  readonly type: string;
  readonly name: string;
  readonly inputs: Record<string, any>;
  readonly provider: string | undefined;
}
export {};
