// Registers the tools that the worker lists, and forwards calls with the session's sandbox.

import { isDeepStrictEqual } from 'node:util'

/**
 * @typedef {import('./host.js').Agent} Agent
 * @typedef {import('./host.js').Context} Context
 * @typedef {import('./host.js').Tool} Tool
 * @typedef {import('./host.js').Scouting} Scouting
 * @typedef {{tools: Tool[], disposers: (() => void)[]}} Registered
 */

export class Toolbox {
  #ctx
  #worker
  #scoutSettings
  /** @type {Map<Context, Registered>} What stands in each scope: the mode's, or one session's. */
  #registered = new Map()

  /**
   * @param {Context} ctx
   * @param {import('./worker.js').Worker} worker
   * @param {unknown} scoutSettings
   */
  constructor(ctx, worker, scoutSettings) {
    this.#ctx = ctx
    this.#worker = worker
    this.#scoutSettings = scoutSettings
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
    /** @type {WeakSet<object>} */
    const repeated = new WeakSet()
    scope.on('system-prompt/assemble', async (_assembly, context, next) => {
      const { agent, signal } = context
      if (!agent?.session.header.cwd || repeated.has(context) || this.#worker.failed) return next()
      let changed = false
      try {
        const ours = this.#registered.get(agent.ctx)?.tools.map((tool) => tool.name) ?? []
        const visible = scope.tools.schemas(agent).map((tool) => tool.name)
        const scouting = {
          settings: this.#scoutSettings,
          reserved: visible.filter((name) => !ours.includes(name)),
        }
        const tools = await this.#worker.request(
          'tools',
          { cwd: agent.session.header.cwd, scouting },
          { signal },
        )
        if (tools.problem) scope.logger.warn(tools.problem)
        changed = this.#register(agent.ctx, tools.project, scouting)
        if (wanted.builtin) changed = this.#register(scope, tools.builtin) || changed
      } catch (error) {
        if (!signal?.aborted) scope.logger.warn(error)
        changed = this.#worker.failed // the prompt now says so
      }
      if (!changed) return next()
      // The assembly that we were handed lists the old tools.
      const again = { ...context }
      repeated.add(again)
      return scope.systemPrompt.assemble(again)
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
    const cwd = agent.session.header.cwd ?? policy.workspaceRoot
    const sandbox = { mode: policy.mode, ...(await this.#confinement(policy)) }
    return this.#worker.request(kind, { ...call, cwd, sandbox }, caller)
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
   * @param {Scouting} [scouting] how they were found, so that a call finds the same one
   * @returns {boolean} whether they differ from those that stood there
   */
  #register(scope, tools, scouting) {
    const before = this.#registered.get(scope)
    if (isDeepStrictEqual(tools, before?.tools ?? [])) return false
    if (!before) scope.effect(() => () => void this.#registered.delete(scope))
    for (const dispose of before?.disposers ?? []) dispose()
    /** @type {(() => void)[]} */
    const disposers = []
    this.#registered.set(scope, { tools, disposers })
    for (const tool of tools) disposers.push(scope.tools.register(this.#definition(tool, scouting)))
    return true
  }

  /**
   * @param {Tool} tool
   * @param {Scouting} [scouting]
   * @returns {Parameters<Context['tools']['register']>[0]}
   */
  #definition({ name, description, parameters, read_only }, scouting) {
    return {
      name,
      description,
      parameters,
      isConcurrencySafe: () => read_only,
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
        const answer = await this.call('tool', { name, arguments: input ?? {}, scouting }, agent, {
          signal,
          ask,
        })
        if (!answer.has_result) throw new Error(answer.text)
        return answer.text
      },
    }
  }
}
