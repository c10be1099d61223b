import * as sandcastle from "@ai-hero/sandcastle";
import { podman } from "@ai-hero/sandcastle/sandboxes/podman";
import { z } from "zod";
import { ADVISORIES, hooks } from "./stack.mjs";

const MAX_AREAS = 4;

const concern = process.argv.slice(2).join(" ") || "None given. Judge from the project itself.";
const batch = `audit/${Date.now()}`;

const Area = z.object({ title: z.string(), brief: z.string() });

const map = await sandcastle.run({
  name: "mapper",
  agent: sandcastle.claudeCode("claude-opus-4-8"),
  sandbox: podman(),
  branchStrategy: { type: "branch", branch: `${batch}/map` },
  promptFile: ".sandcastle/map.md",
  promptArgs: { CONCERN: concern, MAX_AREAS },
  output: sandcastle.Output.object({ tag: "areas", schema: z.array(Area).min(1), maxRetries: 1 }),
});
const areas = map.output.slice(0, MAX_AREAS);

await using sandbox = await sandcastle.createSandbox({
  branch: `${batch}/verify`,
  sandbox: podman(),
  hooks,
});
const advisories = await sandbox.exec(ADVISORIES);

const audits = await Promise.allSettled(
  areas.map((area, index) =>
    sandcastle.run({
      name: "auditor",
      agent: sandcastle.claudeCode("claude-sonnet-4-6", { effort: "high" }),
      sandbox: podman(),
      branchStrategy: { type: "branch", branch: `${batch}/area-${index + 1}` },
      promptFile: ".sandcastle/audit.md",
      promptArgs: { TITLE: area.title, BRIEF: area.brief },
    }),
  ),
);

// An audit that crashed must never read as an area with no findings.
const findings = audits.map((audit, index) => {
  const text = audit.status === "fulfilled" ? audit.value.stdout : `NOT AUDITED: ${audit.reason}`;
  return `## ${areas[index].title}\n\n${text}`;
});

const report = await sandbox.run({
  name: "sceptic",
  agent: sandcastle.claudeCode("claude-opus-4-8", { effort: "high" }),
  promptFile: ".sandcastle/challenge.md",
  promptArgs: { FINDINGS: findings.join("\n\n"), ADVISORIES: advisories.stdout.slice(0, 30_000) },
});
console.log(`\n${report.stdout}\n\nThe report is also in ${report.logFilePath}`);

const missed = areas.filter((_, index) => audits[index].status === "rejected");
for (const area of missed) console.error(`Not audited: ${area.title}`);
if (missed.length > 0) process.exitCode = 1;
