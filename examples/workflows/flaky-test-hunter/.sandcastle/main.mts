import { claudeCode, createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import { z } from "zod";
import { TEST, hooks } from "./stack.mjs";

const SURVEY_RUNS = 10;
const STRESS_RUNS = 30;
const MAX_SUSPECTS = 5;
const MAX_ATTEMPTS = 3;

// The target goes into a shell command between single quotes, so it may hold none itself.
const Suspects = z.array(
  z.object({ target: z.string().regex(/^[^'-][^']*$/), theory: z.string() }),
);

await using sandbox = await createSandbox({
  branch: `flaky/${Date.now()}`,
  sandbox: docker(),
  hooks,
});

let failures = 0;
for (let run = 1; run <= SURVEY_RUNS; run++) {
  const { exitCode } = await sandbox.exec(`{ ${TEST}; } > /tmp/survey-${run}.log`);
  if (exitCode === 127) throw new Error("Found no tests to run. Set TEST in stack.mts.");
  if (exitCode !== 0) failures++;
  console.log(`Survey ${run} of ${SURVEY_RUNS}: ${exitCode === 0 ? "passed" : "failed"}`);
}

let suspects: z.infer<typeof Suspects> = [];
if (failures > 0) {
  const report = await sandbox.run({
    name: "detective",
    agent: claudeCode("claude-opus-4-8"),
    promptFile: ".sandcastle/detect.md",
    promptArgs: { FAILURES: failures, RUNS: SURVEY_RUNS, MAX_SUSPECTS },
  });
  const json = report.stdout.match(/.*<suspects>(.*?)<\/suspects>/s)?.[1];
  if (!json) throw new Error(`The detective gave no list. See ${report.logFilePath}`);
  suspects = Suspects.parse(JSON.parse(json)).slice(0, MAX_SUSPECTS);
  if (suspects.length === 0) {
    console.error(`The suite fails, but no test looks flaky:\n\n${report.stdout}`);
    process.exitCode = 1;
  }
}

for (const { target, theory } of suspects) {
  const start = (await sandbox.exec("git rev-parse HEAD")).stdout.trim();
  let failure: string | undefined = "Not attempted yet.";

  for (let attempt = 1; attempt <= MAX_ATTEMPTS && failure; attempt++) {
    await sandbox.run({
      name: "fixer",
      agent: claudeCode("claude-sonnet-4-6", { effort: "high" }),
      promptFile: ".sandcastle/fix.md",
      promptArgs: { TARGET: target, THEORY: theory, FAILURE: failure },
    });
    failure = await stressTest(target, start);
  }

  if (failure) {
    await sandbox.exec(`git reset --hard ${start} && git clean -fd`);
    console.error(`Rolled back ${target}. The theory was: ${theory}`);
    process.exitCode = 1;
  } else {
    console.log(`${target} passed ${STRESS_RUNS} times in a row. The fix is on ${sandbox.branch}`);
  }
}

/** Says what went wrong, or nothing if a committed fix survives every run. */
async function stressTest(target: string, start: string): Promise<string | undefined> {
  const committed = await sandbox.exec(
    `test -z "$(git status --porcelain)" && ! git diff --quiet ${start} HEAD`,
  );
  if (committed.exitCode !== 0) return "No fix was committed, or files were left uncommitted.";

  for (let run = 1; run <= STRESS_RUNS; run++) {
    const { exitCode, stdout } = await sandbox.exec(`set -- '${target}'; ${TEST}`);
    if (exitCode !== 0) return `Run ${run} of ${STRESS_RUNS} failed:\n${stdout.slice(-6000)}`;
  }
  return undefined;
}
