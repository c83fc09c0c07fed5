// Registers the tools that the worker lists, and forwards calls with the session's sandbox.

import { isDeepStrictEqual } from 'node:util'

/**
 * @typedef {import('./host.js').Agent} Agent
 * @typedef {import('./host.js').Context} Context
 * @typedef {import('./host.js').Tool} Tool
 * @typedef {{tools: Tool[], disposers: (() => void)[]}} Registered
 */

export class Toolbox {
  #ctx
  #worker
  #settings
  /** @type {Map<Context, Registered>} What stands in each scope: the mode's, or one session's. */
  #registered = new Map()
  /** @type {WeakMap<Agent, string[]>} The names that a session's other tools have taken. */
  #reserved = new WeakMap()

  /**
   * @param {Context} ctx
   * @param {import('./worker.js').Worker} worker
   * @param {import('./host.js').Settings} [settings]
   */
  constructor(ctx, worker, settings) {
    this.#ctx = ctx
    this.#worker = worker
    this.#settings = settings
    // A session's scope outlives this row, and the session may still leave the mode before its first turn.
    const withdraw = () => {
      for (const scope of this.#registered.keys()) this.#register(scope, [])
    }
    ctx.effect(() => withdraw)
    ctx.on('agent-preset/selected', (id) => {
      const agent = ctx.get('agents')?.get(id)
      if (agent) this.#register(agent.ctx, [])
    })
  }

  /**
   * Brings the tools of the sessions under `scope` up to date before each model request.
   * @param {Context} scope
   * @param {{builtin: boolean}} wanted
   */
  offer(scope, wanted) {
    const synced = Symbol('synced') // marks an assembly that we asked for, and any that it leads to
    scope.on('system-prompt/assemble', async (_assembly, context, next) => {
      const { agent, signal } = context
      if (!agent || synced in context || this.#worker.failed) return next()
      let changed = false
      try {
        const ours = this.#registered.get(agent.ctx)?.tools.map((tool) => tool.name) ?? []
        const visible = scope.tools.schemas(agent).map((tool) => tool.name)
        const taken = visible.filter((name) => !ours.includes(name))
        this.#reserved.set(agent, taken)
        const tools = await this.#worker.request('tools', this.#place(agent), { signal })
        changed = this.#register(agent.ctx, tools.project)
        if (wanted.builtin) changed = this.#register(scope, tools.builtin) || changed
      } catch (error) {
        if (!signal?.aborted) scope.logger.warn(error)
        changed = this.#worker.failed // the prompt now says so
      }
      if (!changed) return next()
      // The assembly that we were handed lists the old tools.
      const marked = { ...context, [synced]: true }
      return scope.systemPrompt.assemble(marked)
    })
  }

  /**
   * @param {'tool' | 'command'} kind
   * @param {import('./host.js').Call} call
   * @param {Agent} agent
   * @param {import('./worker.js').Caller} caller
   */
  async call(kind, call, agent, caller) {
    const policy = this.#ctx.sandboxPolicy.resolve({ session: agent.session })
    const sandbox = { mode: policy.mode, ...(await this.#confinement(policy)) }
    return this.#worker.request(kind, { ...call, ...this.#place(agent), sandbox }, caller)
  }

  /** @param {Agent} agent */
  #place(agent) {
    return {
      cwd: agent.session.header.cwd ?? process.cwd(),
      scouting: { settings: this.#settings?.scout, reserved: this.#reserved.get(agent) ?? [] },
      sandbox: { mode: this.#ctx.sandboxPolicy.resolve({ session: agent.session }).mode },
      allow: this.#settings?.allow,
    }
  }

  /**
   * DSH confines a command by putting a launcher in front of it. Python gets that launcher.
   * @param {ReturnType<Context['sandboxPolicy']['resolve']>} policy
   */
  async #confinement({ mode, ...policy }) {
    if (mode === 'danger-full-access') return {}
    try {
      const { argv } = await this.#ctx.sandbox.confine(['cargo'], { mode, ...policy })
      return argv.at(-1) === 'cargo'
        ? { prefix: argv.slice(0, -1) }
        : { problem: 'its launcher is of an unknown kind' }
    } catch (error) {
      return { problem: /** @type {Error} */ (error).message }
    }
  }

  /**
   * @param {Context} scope
   * @param {Tool[]} tools
   * @returns {boolean} whether they differ from those that stood there
   */
  #register(scope, tools) {
    const before = this.#registered.get(scope)
    if (isDeepStrictEqual(tools, before?.tools ?? [])) return false
    if (!before) scope.effect(() => () => void this.#registered.delete(scope))
    for (const dispose of before?.disposers ?? []) dispose()
    /** @type {(() => void)[]} */
    const disposers = []
    this.#registered.set(scope, { tools, disposers })
    for (const tool of tools) disposers.push(scope.tools.register(this.#definition(tool)))
    return true
  }

  /**
   * @param {Tool} tool
   * @returns {Parameters<Context['tools']['register']>[0]}
   */
  #definition({ name, description, parameters, may_overlap }) {
    return {
      name,
      description,
      parameters,
      isConcurrencySafe: () => may_overlap,
      output: {
        schema: { type: 'string' },
        render: (_input, text) => [{ type: 'text', text: String(text) }],
      },
      execute: async (input, { agent, callId, signal }) => {
        if (!agent) throw new Error(`${name} needs a session`)
        /** @param {string} reason */
        const ask = async (reason) =>
          (await this.#ctx.get('approval')?.request({ agent, toolName: name, callId, reason, signal })) ===
          'allowed-once'
        const answer = await this.call('tool', { name, arguments: input ?? {} }, agent, { signal, ask })
        if (!answer.has_result) throw new Error(answer.text)
        return answer.text
      },
    }
  }
}
