// {{marker}}
// Asks `sia hook amp` about each step. With no SIA on this machine it does nothing.
import { fileURLToPath } from "node:url"
{{parts/relay.js}}

export const description = "Holds the agent to this project's SIA rules"

export default function (amp) {
  // Amp starts a plugin in the plugins folder.
  const opened = amp.system.workspaceRoot
  const root = opened ? amp.helpers.filePathFromURI(opened) : fileURLToPath(new URL("../..", import.meta.url))
  const sia = relay("amp", root, (message) => amp.ui.notify(message))
  const briefed = new Set()
  const who = ({ thread }) => ({ session_id: thread.id })

  // A thread that is resumed, or whose first turn began before the plugin was ready, gets it at the next chance.
  async function withBriefing(event, step) {
    const isNew = !briefed.has(event.thread.id)
    briefed.add(event.thread.id)
    const briefing = isNew ? (await sia.start(who(event))).context : ""
    return [briefing, (await step()).context].filter(Boolean).join("\n")
  }

  amp.on("session.start", async (event) => {
    await sia.start(who(event))
  })

  amp.on("agent.start", async (event) => {
    const content = await withBriefing(event, () => sia.prompt(who(event), event.message))
    return content ? { message: { content, display: false } } : {}
  })

  // Amp heeds a refusal from any plugin, so "allow" skips none of the person's own permissions.
  amp.on("tool.call", async (event) => {
    const { refusal } = await sia.before(who(event), event.tool, event.input)
    return refusal ? { action: "reject-and-continue", message: refusal } : { action: "allow" }
  })

  amp.on("tool.result", async (event) => {
    const { tool, input, status, error, output } = event
    if (status === "cancelled" || String(output).startsWith("Tool rejected by plugin")) return
    const after = () => sia.after(who(event), tool, input, error ?? output, error || output?.exitCode)
    const isText = typeof output === "string"
    // Pictures and lists have no place for more text.
    if (!isText && output?.constructor !== Object) return void (await after())
    const context = await withBriefing(event, after)
    if (!context) return
    if (isText) return { status, error, output: `${output}\n\n${context}` }
    const key = typeof output.output === "string" ? "output" : "sia"
    return { status, error, output: { ...output, [key]: [output[key], context].filter(Boolean).join("\n\n") } }
  })

  amp.on("agent.end", async (event) => {
    if (event.status !== "done") return
    const reply = textOf(event.messages.findLast((each) => each.role === "assistant")?.content)
    const { refusal } = await sia.stop(who(event), reply)
    if (refusal) return { action: "continue", userMessage: refusal }
  })
}
