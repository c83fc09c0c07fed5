// The row inside the preset: what only "Cargo by Harness" sessions get. All of it stands without Python.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from './dsh.js'

/** @typedef {import('./host.js').Context} Context */

export const name = 'cargo-by-harness/mode'
export const inject = ['cargoByHarness']

/** @type {import('./host.js').Schema} Written by `python -m plugin.dsh.schema`. */
const SCHEMA = JSON.parse(readFileSync(join(import.meta.dirname, '..', 'schema.json'), 'utf8'))
const SKILLS = join(import.meta.dirname, '..', '..', 'skills')
const SHELL_TOOLS = ['bash', 'pwsh']
const UNAVAILABLE =
  'The Rust tools of this mode could not start. Tell the user that /cargo-doctor shows why and what to do.'
const COMMAND_PATIENCE_MS = 15_000

/** @param {Context} ctx */
export function apply(ctx) {
  const { dsh, worker, toolbox, recipes } = ctx.cargoByHarness
  dsh.whenProvided(ctx, 'tools', 'tools', ({ tools }) => {
    for (const tool of SCHEMA.tools) tools.register(toolbox.definition(tool))
  })
  dsh.whenProvided(ctx, 'commands', 'commands', ({ commands }) => {
    for (const command of SCHEMA.commands) {
      commands.register({
        ...command,
        input: { hint: 'arguments, or --help' },
        handler: (invocation) => answer(ctx, command.name, invocation),
      })
    }
  })
  dsh.whenProvided(ctx, 'prompt', 'systemPrompt', ({ systemPrompt }) => {
    const prompt = readFileSync(join(SKILLS, 'prompt.md'), 'utf8')
    const text = () => (worker.failed || dsh.failures.has('tools') ? UNAVAILABLE : prompt)
    systemPrompt.section({ name: 'cargo-by-harness', order: 1, text })
  })
  dsh.whenProvided(ctx, 'skills', 'skills', (inner) => {
    for (const skill of skills()) inner.skills.register({ ...skill, source: 'bundled' })
  })
  recipes.offer(ctx)
  ctx.on('tools/pre-execute', async (exec, next) => {
    const { command } = Object(exec.arguments)
    if (!SHELL_TOOLS.includes(exec.name) || typeof command !== 'string') return next()
    const reason = await refusal(worker, command, exec.signal)
    return reason ? { kind: 'deny', reason } : next()
  })
}

/**
 * @param {Context} ctx
 * @param {string} name
 * @param {{agent: import('./host.js').Agent, rawInput: string, signal: AbortSignal}} invocation
 * @returns {Promise<{kind: 'success' | 'error', text: string}>}
 */
async function answer(ctx, name, { agent, rawInput, signal }) {
  const { worker, toolbox } = ctx.cargoByHarness
  const run = async () => {
    // A command's row cannot say why it waits, so a long wait becomes an answer.
    const patience = AbortSignal.timeout(COMMAND_PATIENCE_MS)
    await worker.started(AbortSignal.any([signal, patience])).catch((error) => {
      if (!patience.aborted) throw error
      throw new Error(
        "Not run: the plugin's one-time set-up is still going on.\n" +
          'It installs a few Python packages with pip. Messages work meanwhile. Run this again shortly.',
      )
    })
    return toolbox.call('command', { name, arguments: rawInput }, agent, { signal })
  }
  const { ok, text } = await run().catch((error) => ({ ok: false, text: messageOf(error) }))
  // The page cuts a row off at its edge, and lets it be opened only if the text has a line break.
  return { kind: ok ? 'success' : 'error', text: `${text.trimEnd()}\n` }
}

/**
 * Why a shell line may not run. Until Python is up, only a line that looks as if it might be refused waits for it.
 * @param {import('./worker.js').Worker} worker
 * @param {string} command
 * @param {AbortSignal} signal
 */
async function refusal(worker, command, signal) {
  const isSuspect = /cargo/i.test(command) && SCHEMA.outward.some((word) => command.includes(word))
  const unchecked = isSuspect ? UNAVAILABLE : null
  if (worker.failed || !(isSuspect || (await worker.isAtHand()))) return unchecked
  return worker.request('refusal', { command }, { signal }).catch(() => unchecked)
}

function skills() {
  return readdirSync(SKILLS)
    .filter((folder) => folder.startsWith('rust-'))
    .map((folder) => {
      const text = readFileSync(join(SKILLS, folder, 'SKILL.md'), 'utf8')
      const [, description = '', content = ''] = text.match(/^description: (.*)\s+---\s+([\s\S]*)/m) ?? []
      return { name: folder, description, content }
    })
}
