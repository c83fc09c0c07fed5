// The row `preset-cbh`: declares the mode as the installed DSH's standard mode plus our row.

import { randomUUID } from 'node:crypto'
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { stateFolder } from './python.js'

export const name = 'cargo-by-harness/preset'

export const ID = 'cbh'
const LABEL = {
  name: 'Cargo by Harness',
  description: 'Rust, with API look-up at the locked version, macro expansion and a guarded cargo.',
  order: 10,
}
const ROW = { id: 'cargo-by-harness', name: 'cargo-by-harness/mode' }

/** @param {import('./host.js').Context} ctx */
export function apply(ctx) {
  // Not the module's `inject`: a profile without modes, such as headless, must still start.
  ctx.inject(['agentPresets', 'loader'], async (inner) => {
    const presets = inner.agentPresets
    const withdraw = 'register' in presets ? await declare(inner) : await addFolder(presets)
    inner.effect(() => withdraw)
  })
}

/**
 * DSH 0.1.7 and later: a mode is a definition, handed over as `@deepseek-ai/dsh-agent-preset` does it.
 * That row cannot stand in our patch file, because earlier releases fail to start on a name they lack.
 * @param {import('./host.js').Context} ctx
 */
function declare(ctx) {
  const registry = /** @type {import('./host.js').PresetRegistry} */ (
    /** @type {unknown} */ (ctx.agentPresets)
  )
  const standard = [...ctx.loader.entries()].find((entry) => entry.options.id === 'preset-standard')
  if (!standard)
    throw new Error('Cargo by Harness builds on the row preset-standard, which this profile lacks')
  return registry.register({
    id: ID,
    ...LABEL,
    plugins: [...structuredClone(standard.options.config.plugins), ROW],
  })
}

/**
 * Earlier releases scan folders. Ours is added while the plugin is loaded, so removing it removes the mode.
 * @param {import('./host.js').Context['agentPresets']} presets
 */
async function addFolder(presets) {
  const root = { path: join(stateFolder(), 'presets'), trust: /** @type {const} */ ('system') }
  const rows = `${await presets.read('standard')}\n- ${JSON.stringify(ROW)}\n`
  await put(join(root.path, ID, 'preset.yml'), JSON.stringify(LABEL))
  await put(join(root.path, ID, 'agent.cordis.yml'), rows)
  const roots = /** @type {(typeof presets.roots)[number][]} */ (presets.roots)
  roots.push(root)
  return () => void roots.splice(roots.indexOf(root), 1)
}

/**
 * Another DSH may be reading the file, and would mount the mode anew if its time changed.
 * @param {string} path
 * @param {string} text
 */
async function put(path, text) {
  if ((await readFile(path, 'utf8').catch(() => undefined)) === text) return
  const staged = `${path}.${randomUUID()}`
  await mkdir(dirname(path), { recursive: true })
  await writeFile(staged, text)
  await rename(staged, path)
}
