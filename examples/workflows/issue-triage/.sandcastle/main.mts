import { execFileSync } from "node:child_process";
import { createInterface } from "node:readline/promises";
import { stripVTControlCharacters } from "node:util";
import { claudeCode, createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import { hooks } from "./stack.mjs";

const LABELS = { bug: "bug", question: "question", feature: "enhancement" };

const number = process.argv[2] ?? "";
if (!/^\d+$/.test(number)) throw new Error("Usage: sandmarket run issue-triage -- ISSUE_NUMBER");

// gh runs on the host, so the agents that read a stranger's text never hold your GitHub login.
const issue = execFileSync("gh", ["issue", "view", number, "--json", "title,body,comments"], {
  encoding: "utf8",
});

await using sandbox = await createSandbox({
  branch: `triage/${number}-${Date.now()}`,
  sandbox: docker(),
  hooks,
});

const classified = await sandbox.run({
  name: "classifier",
  agent: claudeCode("claude-sonnet-4-6", { effort: "low" }),
  promptFile: ".sandcastle/classify.md",
  promptArgs: { ISSUE: issue },
});
const kind = classified.stdout.match(/<kind>(\w+)<\/kind>\s*$/)?.[1];

if (kind === "bug") {
  const draft = await sandbox.run({
    name: "reproducer",
    agent: claudeCode("claude-sonnet-4-6"),
    promptFile: ".sandcastle/reproduce.md",
    promptArgs: { ISSUE: issue },
  });
  if (draft.commits.length > 0) console.log(`A failing test is on ${sandbox.branch}`);
  await offer(draft.stdout, LABELS.bug);
} else if (kind === "question") {
  const draft = await sandbox.run({
    name: "answerer",
    agent: claudeCode("claude-sonnet-4-6"),
    promptFile: ".sandcastle/answer.md",
    promptArgs: { ISSUE: issue },
  });
  await offer(draft.stdout, LABELS.question);
} else if (kind === "feature") {
  const draft = await sandbox.run({
    name: "scoper",
    agent: claudeCode("claude-opus-4-8"),
    promptFile: ".sandcastle/scope.md",
    promptArgs: { ISSUE: issue },
  });
  await offer(draft.stdout, LABELS.feature);
} else {
  console.log(`This one needs a maintainer:\n\n${stripVTControlCharacters(classified.stdout)}`);
}

async function offer(draft: string, label: string): Promise<void> {
  // Terminal escapes could hide part of the text that you are approving.
  const reply = stripVTControlCharacters(draft).replaceAll("\r", "").trim();
  console.log(`\n${reply}\n`);
  if (!process.stdin.isTTY) return;

  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`Post this on #${number}, labelled ${label}? [y/N] `);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) return;

  execFileSync("gh", ["issue", "comment", number, "--body-file", "-"], { input: reply });
  execFileSync("gh", ["issue", "edit", number, "--add-label", label]);
  console.log("Posted.");
}
