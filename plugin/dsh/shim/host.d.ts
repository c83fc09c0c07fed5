// Types only. DSH's own declarations check the shim; at run time it imports nothing but `node:` modules.

import '@deepseek-ai/cordis-plugin-loader'
import '@deepseek-ai/dsh-agent-presets'
import '@deepseek-ai/dsh-agent-presets/lib/types/types.js'
import '@deepseek-ai/dsh-commands'
import '@deepseek-ai/dsh-sandbox'
import '@deepseek-ai/dsh-sandbox-policy'
import '@deepseek-ai/dsh-skill'
import '@deepseek-ai/dsh-system-prompt'
import '@deepseek-ai/dsh-tools'
import '@deepseek-ai/dsh-user-approval'
import type { Toolbox } from './toolbox.js'
import type { Worker } from './worker.js'

export type { Context } from '@deepseek-ai/cordis'
export type { Agent } from '@deepseek-ai/dsh-agent'
export type { SubprocessHandle as Child } from '@deepseek-ai/dsh-subprocess'

declare module '@deepseek-ai/cordis' {
  interface Context {
    cargoByHarness: { worker: Worker; toolbox: Toolbox }
  }
}

export interface Settings {
  /** An interpreter that has the plugin installed, to use instead of a private environment. */
  python?: string
  /** Offer the workspace's own commands in every mode. */
  scoutEverywhere?: boolean
  /** How those commands are found and named. Python checks it. */
  scout?: unknown
  /** Folders that the tools may read besides the session's. Python checks it. */
  allow?: unknown
}

export interface Tool {
  name: string
  description: string
  parameters: Record<string, unknown>
  may_overlap: boolean
}

export type Call = { name: string; arguments: unknown }
type Scouting = { settings: unknown; reserved: string[] }
type Place = { cwd: string; scouting: Scouting; sandbox: Sandbox; allow: unknown }
type Sandbox = { mode: string; prefix?: string[]; problem?: string }

/** What ../worker.py answers. */
export interface Requests {
  tools(parameters: Place): { builtin: Tool[]; project: Tool[] }
  refusal(parameters: { command: string }): string | null
  tool(parameters: Call & Place): { text: string; ok: boolean; has_result: boolean }
  command: Requests['tool']
}

/** `ctx.agentPresets` from DSH 0.1.7 on. */
export interface PresetRegistry {
  register(definition: {
    id: string
    name: string
    description: string
    order: number
    plugins: unknown[]
  }): Promise<() => Promise<void>>
}
