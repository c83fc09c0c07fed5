// The connection to the resident Python process; ../worker.py describes the messages.

import { EventEmitter, once } from 'node:events'
import { createInterface } from 'node:readline'
import { messageOf } from './dsh.js'
import { privatePython, SETTING_HINT, withHome } from './python.js'

/**
 * @typedef {import('./host.js').Requests} Requests
 * @typedef {{signal?: AbortSignal | undefined, ask?: (reason: string) => Promise<boolean | null>}} Caller
 * @typedef {{resolve: (result: any) => void, reject: (error: Error) => void} & Caller} Pending
 */

const START_PATIENCE_MS = 5000

/** Emits `installing` and `installed` around the one-time set-up of its Python environment. */
export class Worker extends EventEmitter {
  #ctx
  #python
  #closing = new AbortController()
  /** @type {Promise<Connection> | undefined} */
  #connection
  /** @type {Promise<unknown> | undefined} */
  #compiling
  /** True from a start that failed until the next attempt. */
  failed = false
  isInstalling = false

  /**
   * @param {import('./host.js').Context} ctx
   * @param {string | undefined} python
   */
  constructor(ctx, python) {
    super()
    this.setMaxListeners(0) // one for each session that waits
    this.#ctx = ctx
    this.#python = python
  }

  /** Starts the process unless it runs. */
  start() {
    if (this.#connection) return this.#connection
    this.failed = false
    this.#connection = this.#connect()
    this.#connection
      .then(
        (connection) => connection.ended,
        () => {
          this.failed = true
        },
      )
      .then(() => {
        this.#connection = undefined
      })
    return this.#connection
  }

  /** @param {AbortSignal | undefined} signal */
  started(signal) {
    return unlessAborted(this.start(), signal)
  }

  /** Whether a request would be answered at once. It waits for a start, but not for an installation. */
  async isAtHand() {
    if (this.failed || this.isInstalling) return false
    const installing = new AbortController()
    const giveUp = () => installing.abort()
    const timer = setTimeout(giveUp, START_PATIENCE_MS)
    this.once('installing', giveUp)
    const connection = await this.started(installing.signal).catch(() => undefined)
    clearTimeout(timer)
    this.off('installing', giveUp)
    return Boolean(connection)
  }

  /**
   * @template {keyof Requests} Method
   * @param {Method} method
   * @param {Parameters<Requests[Method]>[0]} parameters
   * @param {Caller} caller
   * @returns {Promise<ReturnType<Requests[Method]>>}
   */
  async request(method, parameters, caller) {
    const connection = await this.started(caller.signal)
    return connection.request({ method, ...parameters }, caller)
  }

  async close() {
    this.#closing.abort()
    const connection = await this.#connection?.catch(() => undefined)
    await Promise.all([connection?.ended, this.#compiling])
  }

  async #connect() {
    const { signal } = this.#closing
    const onInstalling = () => {
      this.isInstalling = true
      this.emit('installing')
    }
    try {
      const { python, compile } = this.#python
        ? { python: withHome(String(this.#python)) }
        : await privatePython(this.#ctx, signal, onInstalling)
      const connection = new Connection(
        this.#ctx.subprocess.spawn({
          argv: [python, '-I', '-m', 'plugin.dsh'],
          cwd: import.meta.dirname,
          stdio: { stdin: 'pipe', stdout: 'pipe', stderr: { maxBytes: 1024 } },
          graceMs: 500,
          signal,
        }),
      )
      await connection.request({ method: 'hello' }, {}).catch((error) => {
        throw new Error(`${python} could not run it: ${error.cause ?? error.message}`)
      })
      this.#compiling ??= compile?.().catch(() => {}) // without it, workers are only slower
      if (this.isInstalling) setImmediate(() => this.emit('installed'))
      return connection
    } catch (error) {
      throw new Error(
        `Cargo by Harness cannot start. ${messageOf(error)}\n\n${SETTING_HINT}\nThen run /cargo-doctor again.`,
      )
    } finally {
      this.isInstalling = false
    }
  }
}

class Connection {
  #child
  #lastId = 0
  /** @type {Map<number, Pending>} */
  #pending = new Map()
  /** @type {Error | undefined} */
  #failure

  /** @param {import('./host.js').Child} child */
  constructor(child) {
    this.#child = child
    child.stdin?.on('error', () => {}) // `done` reports the death that a failed write would
    if (child.stdout) createInterface(child.stdout).on('line', (line) => this.#receive(line))
    this.ended = child.done
      .then(
        ({ exitCode, signal }) =>
          child.collected.stderr?.readFrom(0).text.trim() || `status ${signal ?? exitCode}`,
        (error) => error.message,
      )
      .then((cause) => {
        this.#failure = new Error(`The Python worker ended (${cause}). The next call starts a new one.`, {
          cause,
        })
        for (const pending of this.#pending.values()) pending.reject(this.#failure)
      })
  }

  /**
   * @param {object} message
   * @param {Caller} caller
   */
  async request(message, caller) {
    if (this.#failure) throw this.#failure
    caller.signal?.throwIfAborted()
    const id = ++this.#lastId
    const cancel = () => this.#send({ id, cancel: true })
    caller.signal?.addEventListener('abort', cancel)
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject, ...caller })
        this.#send({ id, ...message })
      })
    } finally {
      this.#pending.delete(id)
      caller.signal?.removeEventListener('abort', cancel)
    }
  }

  /** @param {object} message */
  #send(message) {
    this.#child.stdin?.write(`${JSON.stringify(message)}\n`)
  }

  /** @param {string} line */
  async #receive(line) {
    let message
    try {
      message = JSON.parse(line)
    } catch {
      return // a start-up script of the interpreter printed, or the worker died in mid-line
    }
    const pending = this.#pending.get(message?.id)
    if (!pending) return
    if ('result' in message) pending.resolve(message.result)
    else if ('error' in message) pending.reject(new Error(message.error))
    else this.#send({ id: message.id, allowed: (await pending.ask?.(message.ask)) ?? null })
  }
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<T>}
 */
async function unlessAborted(promise, signal) {
  if (!signal) return promise
  signal.throwIfAborted()
  const settled = new AbortController()
  const aborted = once(signal, 'abort', { signal: settled.signal }).then(() => Promise.reject(signal.reason))
  try {
    return await Promise.race([promise, aborted])
  } finally {
    settled.abort()
  }
}
