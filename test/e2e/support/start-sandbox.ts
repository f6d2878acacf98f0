import { startSandbox } from "../../../sandbox";

/** Runs before the first test, so that a first install counts against no test's time limit. */
export async function mochaGlobalSetup(): Promise<void> {
  await startSandbox();
}
