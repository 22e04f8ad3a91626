import { execFile } from "node:child_process"
import { homedir } from "node:os"
import { delimiter, join } from "node:path"

// No shell is used, so this works on Windows too, where the variable may be spelt Path.
function run(host, event) {
  const name = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH"
  const path = [process.env[name], join(homedir(), ".local/share/sia/bin")].join(delimiter)
  const options = { env: { ...process.env, [name]: path }, timeout: 30000, windowsHide: true }
  return new Promise((resolve, reject) => {
    const child = execFile("sia", ["hook", host], options, (failure, output) =>
      failure ? reject(failure) : resolve(output),
    )
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
}

// `who` is { session_id }, with an agent_id for a subagent. Each step gives { refusal, context }.
function relay(host, cwd, notify) {
  const briefings = new Map()
  const sentBack = new Set()

  async function ask(name, who, details) {
    const event = { hook_event_name: name, cwd, ...who, ...details }
    const answer = await run(host, event).then(JSON.parse).catch(() => ({}))
    if (answer.systemMessage) Promise.resolve(answer.systemMessage).then(notify).catch(() => {})
    const { permissionDecisionReason, additionalContext } = answer.hookSpecificOutput ?? {}
    return { refusal: answer.reason ?? permissionDecisionReason, context: additionalContext }
  }

  return {
    start(who) {
      const id = who.agent_id ?? who.session_id
      if (!briefings.has(id)) briefings.set(id, ask(who.agent_id ? "SubagentStart" : "SessionStart", who))
      return briefings.get(id)
    },
    async prompt(who, prompt) {
      if (prompt && !prompt.includes("SIA sent this reply back")) sentBack.delete(who.session_id)
      return ask("UserPromptSubmit", who, { prompt })
    },
    before: (who, tool_name, tool_input) => ask("PreToolUse", who, { tool_name, tool_input }),
    after: (who, tool_name, tool_input, output, failed) =>
      ask(failed ? "PostToolUseFailure" : "PostToolUse", who, { tool_name, tool_input, tool_response: { output } }),
    async stop(who, reply, background_tasks) {
      if (who.agent_id) return {}
      const stop_hook_active = sentBack.delete(who.session_id)
      const details = { last_assistant_message: reply, stop_hook_active, background_tasks }
      const answer = await ask("Stop", who, details)
      if (answer.refusal) sentBack.add(who.session_id)
      return answer
    },
  }
}

const textOf = (parts) =>
  (parts ?? []).flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n")
