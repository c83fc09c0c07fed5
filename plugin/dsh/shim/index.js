// The row `cbh`: holds the settings and the one worker, for every session of the profile.

import { Dsh } from './dsh.js'
import { Recipes } from './recipes.js'
import { Toolbox } from './toolbox.js'
import { Worker } from './worker.js'

export const name = 'cargo-by-harness'
export const inject = ['subprocess']

/**
 * @param {import('./host.js').Context} ctx
 * @param {import('./host.js').Settings} [settings]
 */
export function apply(ctx, settings) {
  const worker = new Worker(ctx, settings?.python)
  ctx.effect(() => () => worker.close())
  worker.start()
  const dsh = new Dsh(ctx)
  const toolbox = new Toolbox(dsh, worker, settings)
  const recipes = new Recipes(ctx, dsh, worker, toolbox, Boolean(settings?.scoutEverywhere))
  ctx.provide('cargoByHarness', { dsh, worker, toolbox, recipes })
}
