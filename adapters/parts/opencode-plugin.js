// {{marker}}
// Asks `sia hook opencode` about each step, in OpenCode 1 and 2. With no SIA on this machine it does nothing.
{{parts/relay.js}}

// Any other tool is judged. The calls that `execute` makes come here one by one.
const HARMLESS = /^(glob|list|question|skill|task|subagent|todo\w*|webfetch|websearch|execute)$/

// What both versions share. `sessionOf` gives a session's record.
function guard(directory, sessionOf, notify) {
  const sia = relay("opencode", directory, notify)
  const roots = new Map()
  const nudges = new Map()
  let shell

  async function rootOf(id) {
    if (!roots.has(id)) {
      const { parentID } = await sessionOf(id)
      roots.set(id, parentID ? await rootOf(parentID) : id)
    }
    return roots.get(id)
  }

  // A subagent's prompt is written by an agent, so a session of unknown descent does not pass for the person's.
  async function who(id) {
    const root = await rootOf(id).catch(() => undefined)
    return { session_id: root ?? id, agent_id: root === id ? undefined : id, shell }
  }

  return {
    // Only its description says which shell the tool starts.
    describeShell(description) {
      shell = /(?:, Shell: |Commands run on \S+ using )([\w-]+)/.exec(description)?.[1]
    },
    // The system prompt is built for every request, so the rules outlast compaction.
    system: async (id) => [(await sia.start(await who(id))).context, nudges.get(id)].filter(Boolean),
    async prompt(id, text) {
      nudges.set(id, (await sia.prompt(await who(id), text)).context)
    },
    async before(id, tool, input) {
      const { refusal } = HARMLESS.test(tool) ? {} : await sia.before(await who(id), tool, input)
      if (refusal) throw new Error(refusal)
    },
    after: async (id, tool, input, output, failed) =>
      HARMLESS.test(tool) ? undefined : (await sia.after(await who(id), tool, input, output, failed)).context,
    stop: async (id, reply, background) => (await sia.stop(await who(id), reply, background)).refusal,
  }
}

// OpenCode 1.
async function server({ client, directory }) {
  const sia = guard(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data,
    (message) => client.tui.showToast({ body: { message, variant: "info" } }),
  )

  async function endTurn(id) {
    const { info, parts } = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data.at(-1)
    if (info.finish !== "stop" || info.error) return
    const text = await sia.stop(id, textOf(parts))
    const model = { providerID: info.providerID, modelID: info.modelID }
    const body = { agent: info.agent, model, parts: [{ type: "text", text, synthetic: true }] }
    if (text) await client.session.promptAsync({ path: { id }, body })
  }

  return {
    "tool.definition": async ({ toolID }, { description }) => {
      if (toolID === "bash") sia.describeShell(description)
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (sessionID) system.push(...(await sia.system(sessionID)))
    },
    "chat.message": ({ sessionID }, { parts }) => sia.prompt(sessionID, textOf(parts)),
    "tool.execute.before": ({ tool, sessionID }, { args }) => sia.before(sessionID, tool, args),
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const output = result?.output ?? textOf(result?.content)
      const context = await sia.after(sessionID, tool, args, output, result?.metadata?.exit || result?.isError)
      if (context && typeof result?.output === "string") result.output += `\n\n${context}`
      else if (context) result?.content?.push({ type: "text", text: context })
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await endTurn(event.properties.sessionID).catch(() => {})
    },
  }
}

// OpenCode 2. Late releases of 1 call it too, with no tools or sessions to hook.
async function setup({ location, session, tool }) {
  if (!tool?.hook || !session?.hook) return
  const sia = guard(location.directory, (sessionID) => session.get({ sessionID }), () => {})

  await tool.hook("execute.before", (call) => sia.before(call.sessionID, call.tool, call.input))
  await tool.hook("execute.after", async (call) => {
    const { content, metadata } = call.result ?? {}
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])
    const output = call.error?.message ?? textOf(parts)
    const text = await sia.after(call.sessionID, call.tool, call.input, output, call.error || metadata?.exit)
    if (text && parts.length) call.result = { ...call.result, content: [...parts, { type: "text", text }] }
  })
  await session.hook("prompt", ({ sessionID, prompt }) => sia.prompt(sessionID, prompt.text))
  await session.hook("context", async ({ sessionID, system, tools }) => {
    sia.describeShell(tools.shell?.description)
    system.push(...(await sia.system(sessionID)).map((text) => ({ type: "text", text })))
  })
  await session.hook("experimental.idle", async ({ sessionID, background }) => {
    const messages = await session.context({ sessionID }).catch(() => [])
    const reply = textOf(messages.findLast((each) => each.type === "assistant")?.content)
    const text = await sia.stop(sessionID, reply, background.map(({ kind }) => ({ type: kind })))
    if (text) await session.synthetic({ sessionID, text, description: "SIA" })
  })
}

export default { id: "sia", server, setup }
// Early releases of OpenCode 1 look for an exported function.
export { server as Sia }
