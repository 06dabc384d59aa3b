// An agent for `--executor-plugin` that needs no model. Words in the prompt say what it does:
// "helps" succeeds only with a skill, "hurts" only without one, "crashes" never returns, and "unrelated" wakes no skill.
import { randomUUID } from "node:crypto";
import { computeMetrics } from "@microsoft/vally";

const scripted = {
  name: "scripted",
  supportsPreparedWorkspace: true,
  async shutdown() {},

  async execute(stimulus, { skills = [], model, workDir }) {
    const says = (word) => stimulus.prompt.includes(word);
    if (says("crashes")) throw new Error("The agent gave up.");
    const skillsLoaded = skills.map(({ name }) => name);
    const used = says("unrelated") ? [] : skillsLoaded;
    const isSkilled = used.length > 0 && model !== "stubborn";
    const succeeds = says("helps") ? isSkilled : !(says("hurts") && isSkilled);
    const event = (type, data) => ({ type, timestamp: new Date(), data });
    const events = [
      ...used.map((name) => event("skill_activation", { name, path: `${name}/SKILL.md` })),
      event("token_usage", { inputTokens: 500 + 250 * used.length, outputTokens: 20, model }),
    ];
    return {
      id: randomUUID(),
      stimulus,
      events,
      metrics: { ...computeMetrics(events), wallTimeMs: 1000 },
      output: succeeds ? "done" : "stuck",
      workDir,
      metadata: { model, skillsLoaded, executor: "scripted", sessionID: randomUUID() },
    };
  },
};

export const registerExecutors = (registry) => registry.register(scripted);
