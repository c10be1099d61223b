import { opencode, run } from "@ai-hero/sandcastle";
import { podman } from "@ai-hero/sandcastle/sandboxes/podman";
import { hooks } from "./stack.mjs";

const MAX_PASSES = 8;
const REACHED = "<coverage>reached</coverage>";
const STUCK = "<coverage>stuck</coverage>";

const target = Number(process.argv[2] ?? 80);
if (!(target > 0 && target <= 100)) throw new Error("The target is a percentage, such as 85.");

const result = await run({
  name: "tester",
  agent: opencode("opencode/big-pickle"),
  sandbox: podman(),
  branchStrategy: { type: "branch", branch: "coverage-climber" },
  hooks,
  promptFile: ".sandcastle/climb.md",
  promptArgs: { TARGET: target },
  maxIterations: MAX_PASSES,
  completionSignal: [REACHED, STUCK],
});

console.log(`New commits on ${result.branch}: ${result.commits.length}`);
if (result.completionSignal === REACHED) {
  console.log(`The tester reports at least ${target}% coverage.`);
} else if (result.completionSignal === STUCK) {
  console.error(`The tester cannot go further. Its reasons are in ${result.logFilePath}`);
  process.exitCode = 1;
} else {
  console.log(`All ${MAX_PASSES} passes are spent. Run again to carry on.`);
}
