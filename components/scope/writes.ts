import * as pulumi from "@pulumi/pulumi";
import { type Problem, when } from "../../core/problems";
import { ifSeen } from "../../guards/guard";
import { onRealEngine } from "../run/engine";
import { LEFT_OUT, peek } from "./inputs";
import { keepRecord, lastRecord } from "./record";

/** A change that a component makes itself, and not through a provider. */
export interface Write {
  isDue(): Promise<boolean>;
  /** Runs before any resource changes, and may still refuse the update. Without it, the change comes later. */
  act?(): Promise<readonly Problem[]>;
  /** Whether `--target` may leave the change out. */
  readonly isOptional?: boolean;
}

type Writer = Parameters<typeof lastRecord>[0] & {
  readonly owner: pulumi.Resource;
  readonly writes: readonly Write[];
  readonly run: { hook(act: () => Promise<void>): pulumi.ResourceHook[] };
};

/**
 * An update with a write to make replaces a record. So a preview shows that something will change, and nothing is
 * written unless the engine makes that replacement, as it does not for `destroy` and `refresh`.
 */
export async function makeWrites(writer: Writer): Promise<readonly Problem[]> {
  const isPreview = pulumi.runtime.isDryRun();
  const answers = await Promise.all(writer.writes.map((write) => (isPreview ? ifSeen(write.isDue()) : write.isDue())));
  const due = writer.writes.filter((_, index) => answers[index]);
  const name = `${writer.name}-writes`;
  const count = Number((await lastRecord(writer, name)).count ?? 0) + Math.sign(due.length);
  if (count === 0) return [];
  let isUpdate = !onRealEngine();
  const beforeCreate = writer.run.hook(async () => void (isUpdate = true));
  await peek(keepRecord(name, { count: String(count) }, { parent: writer.owner, hooks: { beforeCreate } }).urn);
  if (isPreview) return [];
  if (!isUpdate)
    return when(
      due.some(({ isOptional }) => !isOptional),
      name,
      LEFT_OUT,
    );
  return (await Promise.all(due.map((write) => write.act?.() ?? []))).flat();
}
