// The row `cbh`: holds the settings and the one worker, for every session of the profile.

import { Toolbox } from './toolbox.js'
import { Worker } from './worker.js'

export const name = 'cargo-by-harness'
export const inject = ['subprocess', 'sandbox', 'sandboxPolicy']

/**
 * @param {import('./host.js').Context} ctx
 * @param {import('./host.js').Settings} [settings]
 */
export function apply(ctx, settings) {
  const worker = new Worker(ctx, settings?.python)
  ctx.effect(() => () => worker.close())
  const toolbox = new Toolbox(ctx, worker, settings)
  if (settings?.scoutEverywhere)
    ctx.inject(['systemPrompt', 'tools'], (inner) => toolbox.offer(inner, { builtin: false }))
  ctx.provide('cargoByHarness', { worker, toolbox })
}
