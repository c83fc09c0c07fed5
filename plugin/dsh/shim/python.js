// Finds the interpreter for the worker, and has its private environment made on first use.

import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const BOOTSTRAP = fileURLToPath(new URL('../bootstrap.py', import.meta.url))
const CANDIDATES = [
  ['python3'],
  ['python'],
  ['py', '-3'],
  ...[14, 13, 12, 11].map((minor) => [`python3.${minor}`]),
]
const IS_RECENT = 'import sys; sys.exit(sys.version_info < (3, 11))'

export const SETTING_HINT =
  'To use an interpreter of your own, install the plugin into it with pip and add ' +
  '`- {id: cbh, config: {python: /path/to/python}}` to cordis.patch.yml in the DSH profile.'

/** Where the plugin keeps what it makes. */
export function stateFolder() {
  return resolve(withHome(process.env.DSH_HOME?.trim() || '~/.dsh'), 'cargo-by-harness')
}

/** @param {string} path */
export function withHome(path) {
  return path.replace(/^~(?=$|[\\/])/, () => homedir())
}

/**
 * The interpreter that is ready soonest, and a way to have a faster one made for the next worker.
 * @param {import('./host.js').Context} ctx
 * @param {AbortSignal} signal
 * @param {() => void} onInstalling called if there is none yet
 * @returns {Promise<{python: string, compile?: () => Promise<unknown>}>}
 */
export async function privatePython(ctx, signal, onInstalling) {
  for (const python of CANDIDATES) {
    const probe = await run(ctx, [...python, '-I', '-c', IS_RECENT], signal).catch(() => undefined)
    if (!probe?.ok) continue
    const bootstrap = [...python, '-I', BOOTSTRAP, join(stateFolder(), 'python')]
    const found = await run(ctx, [...bootstrap, '--find'], signal)
    if (!found.stdout) onInstalling()
    const { ok, stdout, stderr } = found.stdout ? found : await run(ctx, bootstrap, signal)
    if (ok) return { python: stdout, compile: () => run(ctx, [...bootstrap, '--compile'], signal) }
    throw new Error(`Its Python environment could not be set up: ${stderr.trim()}`)
  }
  throw new Error(
    'It needs Python 3.11 or later, and none is on the PATH that DSH was started with. Install one.',
  )
}

/**
 * @param {import('./host.js').Context} ctx
 * @param {string[]} argv
 * @param {AbortSignal} signal
 */
async function run(ctx, argv, signal) {
  const kept = { maxBytes: 4096 }
  // Nothing is written to stdin. Its closing tells the process that DSH is gone.
  const stdio = /** @type {const} */ ({ stdin: 'pipe', stdout: kept, stderr: kept })
  const { done, collected } = ctx.subprocess.spawn({
    argv,
    cwd: import.meta.dirname,
    stdio,
    signal,
    graceMs: 3000,
  })
  const ok = (await done).exitCode === 0
  return {
    ok,
    stdout: collected.stdout?.readFrom(0).text ?? '',
    stderr: collected.stderr?.readFrom(0).text ?? '',
  }
}
