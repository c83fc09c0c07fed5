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
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Dsh } from './dsh.js'
import type { Recipes } from './recipes.js'
import type { Toolbox } from './toolbox.js'
import type { Worker } from './worker.js'

export type { SubprocessHandle as Child } from '@deepseek-ai/dsh-subprocess'
export type { Agent, Context }
export type Definition = Parameters<Context['tools']['register']>[0]

declare module '@deepseek-ai/cordis' {
  interface Context {
    cargoByHarness: { dsh: Dsh; worker: Worker; toolbox: Toolbox; recipes: Recipes }
    /** From DSH 0.2.1 on. */
    workingDirectory: { ensure(agent: Agent, signal?: AbortSignal): Promise<string> }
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
  /** The start of the command line that a call is shown as, and the arguments that continue it. */
  command: string
  positional: string[]
}

/** What ../schema.py writes. */
export interface Schema {
  tools: Tool[]
  commands: { name: string; description: string }[]
  /** Cargo's subcommands that the shell may not run. */
  outward: string[]
}

export type Call = { name: string; arguments: unknown }
/** The names of a session's other tools; null where DSH would not list them. */
export type Reserved = string[] | null
type Scouting = { settings: unknown; reserved: Reserved }
export type Place = { cwd: string; scouting: Scouting; sandbox: Sandbox; allow: unknown }
type Sandbox = { mode: string; roots: string[]; prefix?: string[]; problem?: string | undefined }

/** What ../worker.py answers. */
export interface Requests {
  recipes(parameters: Place): Tool[]
  refusal(parameters: { command: string }): string | null
  tool(parameters: Call & Place & { failures: Record<string, string> }): { text: string; ok: boolean }
  command: Requests['tool']
}

/** Later releases add the folders besides the root. */
export type Policy = ReturnType<Context['sandboxPolicy']['resolve']> & { additionalWritableRoots?: string[] }

/** `ctx.tools` from DSH 0.2.3 on. */
export interface ToolRegistry {
  getAll?(agent: Agent): readonly { name: string }[]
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
