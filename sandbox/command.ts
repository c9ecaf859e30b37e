import { signalStatus } from "./processes";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Command {
  /** Runs when the command ends, by a signal too; the last one given runs first. */
  defer(step: () => Promise<unknown>): void;
  /** When set, it gets the signals that would otherwise end the command. */
  onSignal?: (signal: NodeJS.Signals) => void;
}

/** Runs a command-line program and exits with its status, after tidying up. */
export function runCommand(main: (command: Command) => Promise<number>): void {
  const steps: (() => Promise<unknown>)[] = [];
  const command: Command = { defer: (step) => void steps.unshift(step) };
  const interrupted = new Promise<number>((resolve) => {
    for (const signal of SIGNALS) {
      process.on(signal, () => (command.onSignal ? command.onSignal(signal) : resolve(signalStatus(signal))));
    }
  });
  const report = (error: Error): number => {
    console.error(error.message);
    return 1;
  };
  void Promise.race([main(command), interrupted])
    .catch(report)
    .then(async (status) => {
      for (const step of steps) await step().catch(report);
      process.exit(status);
    });
}
