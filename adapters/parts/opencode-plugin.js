// {{marker}}
// Asks `sia hook opencode` about each step. With no SIA on this machine it does nothing.
import { execFile } from "node:child_process"
import { homedir } from "node:os"
import { delimiter, join } from "node:path"

// A server's tool is named SERVER_TOOL.
const JUDGED = /^(read|grep|write|edit|bash|.+_.+)$/

function run(event) {
  const PATH = [process.env.PATH, join(homedir(), ".local/share/sia/bin")].join(delimiter)
  const options = { env: { ...process.env, PATH }, timeout: 30000 }
  return new Promise((resolve, reject) => {
    const child = execFile("sia", ["hook", "opencode"], options, (failure, output) =>
      failure ? reject(failure) : resolve(output),
    )
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
}

export const Sia = async ({ client, directory }) => {
  const briefings = new Map()
  const nudges = new Map()

  async function ask(name, session, details) {
    const event = { hook_event_name: name, session_id: session, cwd: directory, ...details }
    const answer = await run(event).then(JSON.parse).catch(() => ({}))
    if (answer.systemMessage) {
      client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {})
    }
    return answer.hookSpecificOutput ?? {}
  }

  return {
    // The system prompt is built for every request, so the rules reach subagents and outlast compaction.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return
      if (!briefings.has(sessionID)) briefings.set(sessionID, ask("SessionStart", sessionID))
      const { additionalContext } = await briefings.get(sessionID)
      system.push(...[additionalContext, nudges.get(sessionID)].filter(Boolean))
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      // A subagent's prompt is written by an agent, and must not pass for the person's own.
      const session = await client.session.get({ path: { id: sessionID } }).catch(() => ({}))
      if (!session.data || session.data.parentID) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      nudges.set(sessionID, (await ask("UserPromptSubmit", sessionID, { prompt })).additionalContext)
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!JUDGED.test(tool)) return
      const answer = await ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!JUDGED.test(tool) || typeof result?.output !== "string") return
      const details = { tool_name: tool, tool_input: args, tool_response: result.output }
      const { additionalContext } = await ask("PostToolUse", sessionID, details)
      if (additionalContext) result.output += `\n\n${additionalContext}`
    },
  }
}
