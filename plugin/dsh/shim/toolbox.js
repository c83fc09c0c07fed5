// Turns a tool's schema into DSH's definition of it, and forwards calls with the session's folder and sandbox.

import { presenters } from './cards.js'

/**
 * @typedef {import('./host.js').Agent} Agent
 * @typedef {import('./host.js').Tool} Tool
 */

export class Toolbox {
  #dsh
  #worker
  #settings

  /**
   * @param {import('./dsh.js').Dsh} dsh
   * @param {import('./worker.js').Worker} worker
   * @param {import('./host.js').Settings} [settings]
   */
  constructor(dsh, worker, settings) {
    this.#dsh = dsh
    this.#worker = worker
    this.#settings = settings
  }

  /**
   * @param {Tool} tool
   * @param {import('./host.js').Reserved} [reserved] the names that the scout avoided when it named this tool
   * @returns {import('./host.js').Definition}
   */
  definition(tool, reserved = []) {
    const { name, description, parameters } = tool
    return {
      name,
      description,
      parameters,
      isConcurrencySafe: () => tool.may_overlap,
      output: {
        schema: { type: 'string' },
        render: (_input, text) => [{ type: 'text', text: String(text) }],
      },
      ...presenters(tool, () => this.#worker.isInstalling),
      execute: async (input, { agent, callId, signal }) => {
        if (!agent) throw new Error(`${name} needs a session`)
        /** @param {string} reason */
        const ask = (reason) => this.#dsh.ask({ agent, toolName: name, callId, reason, signal })
        const { ok, text } = await this.call(
          'tool',
          { name, arguments: input ?? {} },
          agent,
          { signal, ask },
          reserved,
        )
        // Every release marks a call that throws as failed. After Stop, it keeps no other text.
        if (!ok || signal.aborted) throw new Error(text)
        return text
      },
    }
  }

  /**
   * @param {'tool' | 'command'} kind
   * @param {import('./host.js').Call} call
   * @param {Agent} agent
   * @param {import('./worker.js').Caller} caller
   * @param {import('./host.js').Reserved} [reserved]
   */
  async call(kind, call, agent, caller, reserved = []) {
    const [began, waits] = [performance.now(), !(await this.#worker.isAtHand()) && this.#worker.isInstalling]
    await this.#worker.started(caller.signal) // first, since the user may change the mode meanwhile
    const seconds = Math.ceil((performance.now() - began) / 1000)
    const policy = await this.#dsh.policy(agent)
    const place = await this.place(agent, policy, reserved, caller.signal)
    const sandbox = { ...place.sandbox, ...(await this.#dsh.launcher(policy)) }
    const failures = Object.fromEntries(this.#dsh.failures)
    const { ok, text } = await this.#worker.request(kind, { ...call, ...place, sandbox, failures }, caller)
    const note = waits ? `\n\nThis call waited ${seconds} s for the plugin's one-time set-up.` : ''
    return { ok, text: text + note }
  }

  /**
   * @param {Agent} agent
   * @param {import('./host.js').Policy} policy
   * @param {import('./host.js').Reserved} reserved
   * @param {AbortSignal} [signal]
   * @returns {Promise<import('./host.js').Place>}
   */
  async place(agent, { mode, workspaceRoot, additionalWritableRoots = [] }, reserved, signal) {
    const cwd = await this.#dsh.folder(agent, signal)
    signal?.throwIfAborted()
    // The folder where the session began may be another checkout by now, so it cannot stand in.
    if (!cwd)
      throw new Error(`DSH could not say where this session works: ${this.#dsh.failures.get('folder')}`)
    return {
      cwd,
      scouting: { settings: this.#settings?.scout, reserved },
      sandbox: { mode, roots: [workspaceRoot, ...additionalWritableRoots] },
      allow: this.#settings?.allow,
    }
  }
}
