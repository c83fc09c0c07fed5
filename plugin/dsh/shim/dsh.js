// The DSH calls that differ between releases, or that we can do without. Each is detected and fails alone.

/**
 * @typedef {import('./host.js').Agent} Agent
 * @typedef {import('./host.js').Context} Context
 */

export class Dsh {
  #ctx
  /** @type {Map<string, string>} Why each part of the mode that is not working fails, for /cargo-doctor. */
  failures = new Map()

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
  }

  /**
   * What `work` gives, or undefined once its failure is on record.
   * @template T
   * @param {string} part
   * @param {() => T | Promise<T>} work
   * @param {AbortSignal} [signal] the user's stop, which is no failure
   */
  async attempt(part, work, signal) {
    try {
      const value = await work()
      this.failures.delete(part)
      return value
    } catch (error) {
      if (!signal?.aborted) this.failures.set(part, messageOf(error))
      return undefined
    }
  }

  /**
   * Sets up one part of the mode when its service is there. A row's own `inject` would hold up all the others.
   * @param {Context} scope
   * @param {string} part
   * @param {string} service
   * @param {(ctx: Context) => unknown} setUp
   */
  whenProvided(scope, part, service, setUp) {
    this.failures.set(part, `DSH has no service ${service}`)
    scope.inject([service], (inner) => void this.attempt(part, () => setUp(inner)))
  }

  /**
   * From 0.2.1 on a session can move, and its header names only the folder where it began.
   * @param {Agent} agent
   * @param {AbortSignal} [signal]
   */
  folder(agent, signal) {
    const service = this.#ctx.get('workingDirectory')
    const find = () => (service ? service.ensure(agent, signal) : (agent.session.header.cwd ?? process.cwd()))
    return this.attempt('folder', find, signal)
  }

  /**
   * The session's mode and the folders that it may write. A mode that is unknown counts as read-only.
   * @param {Agent} agent
   * @returns {Promise<import('./host.js').Policy>}
   */
  async policy({ session }) {
    const policy = await this.attempt('permissions', () =>
      this.#service('sandboxPolicy').resolve({ session }),
    )
    return policy ?? { mode: 'read-only', workspaceRoot: session.header.cwd ?? process.cwd() }
  }

  /**
   * DSH confines a command by putting a launcher in front of it. Python gets that launcher.
   * @param {import('./host.js').Policy} policy
   */
  async launcher({ mode, ...policy }) {
    if (mode === 'danger-full-access') return {}
    const prefix = await this.attempt('sandbox', async () => {
      const { argv } = await this.#service('sandbox').confine(['cargo'], { mode, ...policy })
      if (argv.at(-1) !== 'cargo') throw new Error('its launcher is of an unknown kind')
      return argv.slice(0, -1)
    })
    return prefix ? { prefix } : { problem: this.failures.get('sandbox') }
  }

  /**
   * The user's yes or no, or null where none came.
   * @param {Parameters<Context['approval']['request']>[0]} question
   */
  async ask(question) {
    const request = () => {
      const approval = this.#service('approval')
      // Under that policy, as in a subagent, DSH rejects without asking anyone.
      return approval.overrideOf?.(question.agent.session) === 'never'
        ? undefined
        : approval.request(question)
    }
    const outcome = await this.attempt('approval', request, question.signal)
    return outcome === 'allowed-once' || (outcome === 'rejected' ? false : null)
  }

  /**
   * The names of a session's tools. `getAll` replaced `schemas` in 0.2.3.
   * @param {Agent} agent
   */
  toolNames(agent) {
    return this.attempt('tool names', () => {
      /** @type {Context['tools'] & import('./host.js').ToolRegistry} */
      const tools = this.#service('tools')
      return (tools.getAll?.(agent) ?? tools.schemas(agent)).map((tool) => tool.name)
    })
  }

  /**
   * @template {'approval' | 'sandbox' | 'sandboxPolicy' | 'tools'} Name
   * @param {Name} name
   * @returns {Context[Name]}
   */
  #service(name) {
    const service = this.#ctx.get(name)
    if (!service) throw new Error(`DSH has no service ${name}`)
    return service
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error)
}
