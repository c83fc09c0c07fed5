// The project's own commands, as tools of one session.
//
// Up to 0.2.1-rc.2, a request's tools can still change while its prompt is assembled. Later releases fix them
// before that, so the list is also made ahead: when a session begins, and after each of its tool calls.

import { ID } from './preset.js'

/**
 * @typedef {import('./host.js').Agent} Agent
 * @typedef {import('./host.js').Context} Context
 * @typedef {Map<string, {definition: import('./host.js').Definition, dispose: () => void}>} Offered
 */

const PART = 'project commands'

export class Recipes {
  #dsh
  #worker
  #toolbox
  /** @type {Map<Agent, Offered>} */
  #sessions = new Map()

  /**
   * @param {Context} ctx
   * @param {import('./dsh.js').Dsh} dsh
   * @param {import('./worker.js').Worker} worker
   * @param {import('./toolbox.js').Toolbox} toolbox
   * @param {boolean} everywhere
   */
  constructor(ctx, dsh, worker, toolbox, everywhere) {
    this.#dsh = dsh
    this.#worker = worker
    this.#toolbox = toolbox
    // A session's scope outlives this row, and the session may still leave the mode before its first turn.
    ctx.effect(() => () => {
      for (const agent of this.#sessions.keys()) this.#withdraw(agent)
    })
    ctx.on('agent-preset/selected', (id, preset) => {
      void dsh.attempt('change of mode', () => {
        const agent = ctx.get('agents')?.get(id)
        if (!agent) return
        this.#withdraw(agent)
        if (everywhere || preset === ID) void this.#update(agent)
      })
    })
    worker.on('installed', () => {
      for (const agent of this.#sessions.keys()) void this.#update(agent)
    })
    if (everywhere) this.offer(ctx)
  }

  /**
   * Keeps the tools of the sessions under `scope` up to date.
   * @param {Context} scope
   */
  offer(scope) {
    scope.on('agent/created', ({ agent }) => this.#update(agent))
    scope.on('tools/post-execute', async ({ agent, signal }, _result, next) => {
      if (agent) await this.#update(agent, signal)
      return next()
    })
    /** @type {WeakMap<Agent, string>} Each session's tools as of its last request. */
    const assembled = new WeakMap()
    const ours = Symbol('ours') // marks an assembly that we asked for, and any that it leads to
    scope.on('system-prompt/assemble', async (assembly, context, next) => {
      const { agent, signal } = context
      if (!agent || ours in context) return next()
      await this.#update(agent, signal)
      const listing = JSON.stringify([...(this.#sessions.get(agent) ?? [])])
      const listsOldTools = 'tools' in assembly && listing !== (assembled.get(agent) ?? '[]')
      assembled.set(agent, listing)
      const marked = { ...context, [ours]: true }
      const again = () => scope.get('systemPrompt')?.assemble(marked)
      return (listsOldTools && (await this.#dsh.attempt('tool list', again, signal))) || next()
    })
  }

  /**
   * Never waits for the one-time set-up, and never throws.
   * @param {Agent} agent
   * @param {AbortSignal} [signal]
   */
  #update(agent, signal) {
    const update = async () => {
      const offered = this.#sessions.get(agent) ?? this.#follow(agent)
      if (!(await this.#worker.isAtHand())) return
      const reserved = (await this.#dsh.toolNames(agent))?.filter((name) => !offered.has(name)) ?? null
      const place = await this.#toolbox.place(agent, await this.#dsh.policy(agent), reserved, signal)
      const tools = await this.#worker.request('recipes', place, { signal })
      if (this.#sessions.get(agent) !== offered) return // it has left the mode meanwhile
      replace(
        agent,
        offered,
        tools.map((tool) => this.#toolbox.definition(tool, reserved)),
      )
    }
    return this.#dsh.attempt(PART, update, signal)
  }

  /** @param {Agent} agent */
  #follow(agent) {
    /** @type {Offered} */
    const offered = new Map()
    agent.ctx.effect(() => () => void this.#sessions.delete(agent))
    this.#sessions.set(agent, offered)
    return offered
  }

  /** @param {Agent} agent */
  #withdraw(agent) {
    replace(agent, this.#sessions.get(agent) ?? new Map(), [])
    this.#sessions.delete(agent)
  }
}

/**
 * A tool that stays is edited in place: registered anew, it would fail the calls that the model has yet to make.
 * @param {Agent} agent
 * @param {Offered} offered
 * @param {import('./host.js').Definition[]} definitions
 */
function replace(agent, offered, definitions) {
  for (const [name, { dispose }] of offered) {
    if (definitions.some((definition) => definition.name === name)) continue
    offered.delete(name)
    dispose()
  }
  for (const definition of definitions) {
    const standing = offered.get(definition.name)
    if (standing) Object.assign(standing.definition, definition)
    else offered.set(definition.name, { definition, dispose: agent.ctx.tools.register(definition) })
  }
}
