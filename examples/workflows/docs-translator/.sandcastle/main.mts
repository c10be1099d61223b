import { Output, claudeCode, createSandbox, run } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";

const SOURCE = "docs";
const TRANSLATIONS = "translations";
const MAX_PAGES = 15;

// This throws on anything but a language tag, which keeps paths and branch names plain.
const languages = Intl.getCanonicalLocales(process.argv.slice(2));
if (languages.length === 0) throw new Error("Usage: sandmarket run docs-translator -- LANGUAGE...");

const batch = `translate/${Date.now()}`;

const terms = await run({
  name: "terminologist",
  agent: claudeCode("claude-opus-4-8"),
  sandbox: docker(),
  branchStrategy: { type: "branch", branch: `${batch}/terms` },
  promptFile: ".sandcastle/terms.md",
  promptArgs: { SOURCE },
  output: Output.string({ tag: "terms" }),
});

const outcomes = await Promise.allSettled(
  languages.map(async (language) => {
    await using sandbox = await createSandbox({
      branch: `${batch}/${language}`,
      sandbox: docker(),
    });
    const base = (await sandbox.exec("git rev-parse HEAD")).stdout.trim();
    const folder = `${TRANSLATIONS}/${language}`;

    const draft = await sandbox.run({
      name: "translator",
      agent: claudeCode("claude-sonnet-4-6"),
      promptFile: ".sandcastle/translate.md",
      promptArgs: { LANGUAGE: language, SOURCE, FOLDER: folder, TERMS: terms.output, MAX_PAGES },
    });
    if (draft.commits.length === 0) return `nothing was committed.\n${draft.stdout}`;

    const proof = await sandbox.run({
      name: "proofreader",
      agent: claudeCode("claude-opus-4-8"),
      promptFile: ".sandcastle/proofread.md",
      promptArgs: { LANGUAGE: language, SOURCE, FOLDER: folder, BASE: base },
    });
    return `see ${sandbox.branch}\n${draft.stdout}\n${proof.stdout}`;
  }),
);

for (const [index, outcome] of outcomes.entries()) {
  if (outcome.status === "fulfilled") {
    console.log(`\n${languages[index]}: ${outcome.value}`);
  } else {
    console.error(`\n${languages[index]} failed: ${outcome.reason}`);
    process.exitCode = 1;
  }
}
