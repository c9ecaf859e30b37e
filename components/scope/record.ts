/** A record keeps a few values in the state from one update to the next. It is a `RandomId`, with them as its keepers. */
import type * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { type History, recordIn, type Saved } from "../../core/state";
import { forEngine } from "../run/engine";

interface Keeper {
  readonly name: string;
  readonly history: Promise<History>;
}

/** The component's child of this name, as the state has it. */
export async function savedChild({ name, history }: Keeper, child: string): Promise<Saved | undefined> {
  return (await history).own.find(({ suffix }) => name + suffix === child);
}

/** Empty if the state has no such record. */
export async function lastRecord(keeper: Keeper, name: string): Promise<Partial<Record<string, string>>> {
  return recordIn(await savedChild(keeper, name));
}

/** New values replace the record, which the option `protect` must not forbid. */
export function keepRecord(
  name: string,
  keepers: pulumi.Input<Record<string, pulumi.Input<string>>>,
  opts: pulumi.CustomResourceOptions,
  byteLength = 1,
): RandomId {
  return new RandomId(name, { byteLength, keepers }, forEngine({ protect: false, ...opts }));
}
