// The row inside the preset: what only "Cargo by Harness" sessions get.
// The commands, the skills and the prompt stand without Python, so that /cargo-doctor can say it is missing.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ID } from './preset.js'

export const name = 'cargo-by-harness/mode'
export const inject = ['cargoByHarness', 'commands', 'skills', 'systemPrompt', 'tools']

const SKILLS = join(import.meta.dirname, '..', '..', 'skills')
const SHELL_TOOLS = ['bash', 'pwsh']
const COMMANDS = {
  'cargo-doctor': 'Check the Rust toolchain, the cache and this workspace',
  'cargo-check': 'Compile the workspace and list its errors and warnings',
  'cargo-cache': 'Show the crate sources that are on disk',
  'cargo-fetch': 'Download crate sources for look-up and expansion',
  'cargo-workspace': 'Show the packages and their locked dependencies',
  'cargo-item': 'Show the signature and docs of an item, such as serde_json::from_str',
}
const UNAVAILABLE =
  'The Rust tools of this mode could not start. Tell the user that /cargo-doctor shows why and what to do.'

/** @param {import('./host.js').Context} ctx */
export function apply(ctx) {
  const { worker, toolbox } = ctx.cargoByHarness
  // Set-up runs while the user types. Not at once: from 0.1.7 on, DSH loads every mode as it starts.
  ctx.on('agent/created', () => void worker.start())
  ctx.on('agent-preset/selected', (_session, preset) => {
    if (preset === ID) worker.start()
  })
  toolbox.offer(ctx, { builtin: true })

  const prompt = readFileSync(join(SKILLS, 'prompt.md'), 'utf8')
  ctx.systemPrompt.section({
    name: 'cargo-by-harness',
    order: 1,
    text: () => (worker.failed ? UNAVAILABLE : prompt),
  })
  for (const skill of skills()) ctx.skills.register({ ...skill, source: 'bundled' })

  for (const [command, description] of Object.entries(COMMANDS)) {
    ctx.commands.register({
      name: command,
      description,
      input: { hint: 'arguments, or --help' },
      handler: ({ agent, rawInput, signal }) =>
        toolbox.call('command', { name: command, arguments: rawInput }, agent, { signal }).then(
          ({ ok, text }) => ({ kind: ok ? 'success' : 'error', text }),
          (error) => ({ kind: 'error', text: error.message ?? String(error) }),
        ),
    })
  }

  ctx.on('tools/pre-execute', async (exec, next) => {
    const { command } = Object(exec.arguments)
    if (!SHELL_TOOLS.includes(exec.name) || typeof command !== 'string') return next()
    const unchecked = () =>
      /cargo/i.test(command) && /publish|install|yank/.test(command) ? UNAVAILABLE : null
    const reason = worker.failed
      ? unchecked()
      : await worker.request('refusal', { command }, { signal: exec.signal }).catch(unchecked)
    return reason ? { kind: 'deny', reason } : next()
  })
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
