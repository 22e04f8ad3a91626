// {{marker}}
// Asks `sia hook cline` about each step of Cline's CLI. With no SIA on this machine it does nothing.
// Hook files are not enough there: they never get the prompt, and what they say at the start is dropped.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
{{parts/relay.js}}

// Cline ends a plugin whose hook takes three seconds.
const PATIENCE = 2400
const SLOW = "SIA is still judging this call, so it has not run. Make the same call again."

let sia, root, session, emit
let earlier = Promise.resolve()
const unsaid = new Map()
const verdicts = new Map()
const skipped = new Set()

const who = ({ agentId, parentAgentId }) => ({ session_id: session, agent_id: parentAgentId ? agentId : undefined })

// Steps are judged in order. An answer that comes late is passed on with the next one.
function inTurn(snapshot, step) {
  const answer = earlier.then(() => step(who(snapshot)))
  earlier = answer.then(({ context }) => {
    if (context) unsaid.set(snapshot.agentId, [...(unsaid.get(snapshot.agentId) ?? []), context])
  })
  return earlier.then(() => answer)
}

async function inTime(snapshot, answer) {
  let timer
  const late = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE, { refusal: SLOW })))
  const { refusal } = await Promise.race([answer, late])
  clearTimeout(timer)
  const appendContext = unsaid.get(snapshot.agentId)?.join("\n")
  unsaid.delete(snapshot.agentId)
  return { refusal, appendContext }
}

// Cline runs the hook files first, and their refusal would end the turn. They stand aside while this mark is there.
function mark({ conversationId }, isGuarded) {
  const folder = join(root, ".sia/local/cline-plugin")
  try {
    if (!isGuarded) return rmSync(join(folder, conversationId), { force: true })
    if (!existsSync(folder)) mkdirSync(folder)
    writeFileSync(join(folder, conversationId), "", { flag: "wx" })
  } catch {}
}

export default {
  name: "sia",
  manifest: { capabilities: ["hooks", "rules"] },

  setup(api, context) {
    root = context.workspaceInfo?.rootPath ?? context.cwd ?? process.cwd()
    session = context.session?.sessionId
    emit = context.emitEvent ?? globalThis.__clinePluginHost?.emitEvent
    sia = relay("cline", context.cwd ?? root, (message) => context.logger?.log(message))
    // A rule is part of the system prompt, so it outlasts compaction.
    api.registerRule({ id: "sia", content: async () => (await sia.start({ session_id: session })).context ?? "" })
  },

  hooks: {
    async beforeRun({ snapshot }) {
      mark(snapshot, true)
      const prompt = textOf(snapshot.messages.findLast((each) => each.role === "user")?.content)
      const { appendContext } = await inTime(snapshot, inTurn(snapshot, (who) => sia.prompt(who, prompt)))
      return { appendContext }
    },

    async beforeTool({ snapshot, toolCall: { toolName, toolCallId }, input }) {
      const key = JSON.stringify([snapshot.runId, toolName, input])
      const judge = (who) =>
        toolName === "submit_and_exit" ? sia.stop(who, input?.summary) : sia.before(who, toolName, input)
      if (!verdicts.has(key)) verdicts.set(key, inTurn(snapshot, judge))
      const { refusal, appendContext } = await inTime(snapshot, verdicts.get(key))
      // A late verdict is kept for the very next call alone, as files may change after that.
      for (const each of verdicts.keys()) if (each !== key || refusal !== SLOW) verdicts.delete(each)
      if (refusal) skipped.add(toolCallId)
      return { skip: Boolean(refusal), reason: refusal, appendContext }
    },

    async afterTool({ snapshot, toolCall: { toolName, toolCallId }, input, result }) {
      if (skipped.delete(toolCallId) || toolName === "submit_and_exit") return
      const answer = inTurn(snapshot, (who) => sia.after(who, toolName, input, result.output, result.isError))
      return { appendContext: (await inTime(snapshot, answer)).appendContext }
    },

    async afterRun({ snapshot, result }) {
      mark(snapshot, false)
      // A run that ends with a tool's result was judged at submit_and_exit.
      if (result.status !== "completed" || snapshot.messages.at(-1)?.role !== "assistant") return
      const answer = inTurn(snapshot, async (who) => {
        const { refusal } = await sia.stop(who, result.outputText)
        if (refusal) emit?.("queue_message", { sessionId: session, prompt: refusal })
        return {}
      })
      await inTime(snapshot, answer)
    },
  },
}
