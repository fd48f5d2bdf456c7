import { type Agent, type Reply, succeeded } from "../support/index.ts";
import type { Fields, Json } from "../support/json.ts";

export function contextIdsOf(agent: Agent): Fields {
  return { context_id: agent.contextId, observation_id: agent.observationId };
}

/** Runs a script with the context ids that the agent has. */
export function run(agent: Agent, script: string, fields?: Fields): Promise<Reply> {
  return agent.call("browser_execute_js", { script, ...contextIdsOf(agent), ...fields });
}

export async function syncAndRun(agent: Agent, script: string, fields?: Fields): Promise<Reply> {
  succeeded(await agent.sync());
  return run(agent, script, fields);
}

export function read(agent: Agent, script: string, fields?: Fields): Promise<Reply> {
  return agent.call("browser_execute_js", { script, read_only: true, ...fields });
}

export async function resultOf(agent: Agent, script: string): Promise<Json> {
  return succeeded(await read(agent, script)).data.result;
}

export async function startJob(agent: Agent, script: string, fields?: Fields): Promise<string> {
  succeeded(await agent.sync());
  const started = await agent.call("browser_job_ops", { action: "start", script, ...contextIdsOf(agent), ...fields });
  return succeeded(started).data.job_id;
}

export async function job(agent: Agent, action: string, job_id: string): Promise<Json> {
  const patience = action === "result" ? { timeout_ms: 15_000 } : {};
  return succeeded(await agent.call("browser_job_ops", { action, job_id, ...patience })).data;
}

/** A failure's code, reason and effect. */
export function verdict({ error }: Reply): string {
  return error ? `${error.code} ${error.details.reason} ${error.details.effect_state}` : "ok";
}
