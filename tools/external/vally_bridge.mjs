// Answers a JSON list of questions on stdin with Vally's own library, in one process. It runs no agent and no judge.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import * as vally from "@microsoft/vally";
import { validateGitCloneUrl } from "./node_modules/@microsoft/vally/dist/pipeline/run.js";
import picomatch from "picomatch";
import { parse } from "yaml";

const graders = vally.createDefaultGraderRegistry();
const executors = vally.createDefaultExecutorRegistry();
const TALK = (message) => ({
  schema_version: "ATIF-v1.6",
  session_id: "s",
  agent: { name: "a", version: "1" },
  steps: [
    { step_id: 1, source: "user", message: "Go" },
    { step_id: 2, source: "agent", message },
  ],
});

async function load(spec) {
  const { config } = await vally.ProjectContext.load(dirname(spec));
  const diagnostics = await vally.lintEvalParams(spec, config.params);
  if (diagnostics.some(({ severity }) => severity === "error")) return { diagnostics };
  const loaded = (await vally.loadEvalWithParams(spec, { suiteParams: config.params })).spec;
  const options = { registry: graders, evalFilePath: spec, environments: config.environments, executorRegistry: executors };
  diagnostics.push(...vally.validateEvalSpec(loaded, options).diagnostics);
  const resolve = (raw) => {
    const shared = vally.resolveEnvironment(loaded.environment, config.environments);
    return vally.resolveStimulus(raw, shared, config.environments, loaded.tags, dirname(spec), loaded.grading_environment);
  };
  return { diagnostics, loaded, resolve };
}

async function setUp(stimulus, folder) {
  // Nothing is cloned, and well-formed commands are taken to succeed. Vally splits a string into letters.
  const { git, ...environment } = stimulus.environment ?? {};
  if (git?.type === "clone") validateGitCloneUrl(git.url);
  if (Array.isArray(environment.commands)) environment.commands = environment.commands.filter((each) => typeof each !== "string" || each.length === 1);
  await (await vally.materializeWorkspace(environment, folder)).cleanup();
  const scoped = (stimulus.graders ?? []).filter((grader) => grader.turn != null || grader.scope != null);
  const run = vally.fromAtif(TALK("Done"), { stimulusName: "s", stimulusPrompt: "p", workDir: folder });
  const { details = [] } = await vally.gradeTrajectory(run, scoped, { stimulus });
  const refused = details.find(({ evidence }) => evidence.includes("cannot be scoped"));
  if (refused) throw new Error(refused.evidence);
}

const QUESTIONS = {
  async lint({ spec }) {
    let stage = "lint";
    try {
      const { diagnostics, loaded, resolve } = await load(spec);
      const errors = diagnostics.filter(({ severity }) => severity === "error");
      if (errors.length) return { lint: errors };
      stage = "setup";
      for (const raw of loaded.stimuli) await setUp(resolve(raw), dirname(spec));
      return {};
    } catch (error) {
      return { [stage]: [{ code: "thrown", message: error.message, path: "" }] };
    }
  },

  async oracle({ spec, reply }) {
    const { loaded, resolve } = await load(spec);
    const results = [];
    for (const raw of loaded.stimuli) {
      const stimulus = resolve(raw);
      if (reply) Object.assign(stimulus, { golden_patch: undefined, golden_trajectory: { inline: TALK(reply) } });
      try {
        const grading = { graders: stimulus.graders, weights: loaded.scoring?.weights };
        const { gradeResult, cleanup } = await vally.runOracle({ stimulus, baseDir: dirname(spec), grading });
        await cleanup();
        results.push({ score: gradeResult.score, graders: gradeResult.details.map(({ passed, status }) => status ?? (passed ? "pass" : "fail")) });
      } catch (error) {
        results.push({ refused: error.message });
      }
    }
    return results;
  },

  atif({ text }) {
    try {
      return Boolean(vally.validateAtifTrajectory(JSON.parse(text)));
    } catch {
      return false;
    }
  },

  yaml({ text }) {
    try {
      return { data: JSON.parse(JSON.stringify(parse(text) ?? null)) };
    } catch (error) {
      return { error: error.message };
    }
  },

  glob: ({ pattern, paths }) => paths.filter((path) => picomatch(pattern, { dot: true })(path)),

  regex({ source, flags, texts }) {
    try {
      const regex = new RegExp(source, flags);
      return texts.map((text) => regex.test(text));
    } catch {
      return null;
    }
  },
};

const answers = [];
for (const question of JSON.parse(readFileSync(0, "utf8"))) answers.push(await QUESTIONS[question.ask](question));
process.stdout.write(JSON.stringify(answers));
