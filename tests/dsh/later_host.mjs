// A stand-in for DSH releases that cannot be installed here, written from their source and upgrade guides.
// Cordis, the process service, the shim and Python are real. It plays one session, and prints what the model saw.
//
// release          what it adds to those before
// 0.2.1-alpha.1    the service workingDirectory; the session's header keeps the folder where it began
// 0.2.1-rc.2       a step's tools are fixed before assembly, and one that was replaced since is unknown
// 0.2.2-rc.1       the writable root follows the session's folder
// 0.2.3-alpha.2    tools.getAll() in place of tools.schemas()

import { writeFileSync } from 'node:fs'
import { Context } from '@deepseek-ai/cordis'
import Subprocess from '@deepseek-ai/dsh-subprocess-local'

const { shim, python, releases, began, folder, steps, without, broken, scout } = JSON.parse(process.argv[1])
const has = (release) => releases.includes(release)
const ctx = new Context()
const [tools, commands, sections] = [new Map([['bash', { name: 'bash', description: 'Shell' }]]), new Map(), []]
const adding = (map) => (definition) => {
  if (map.has(definition.name)) throw new Error(`${definition.name} is already registered`)
  map.set(definition.name, definition)
  return () => map.delete(definition.name)
}
const list = () => [...tools.values()]
const agent = { session: { header: { cwd: began } }, ctx: { tools: { register: adding(tools) }, effect() {} } }
const signal = new AbortController().signal

const assemble = (context) => {
  const assembly = has('0.2.1-rc.2') ? {} : { tools: list() }
  return ctx.waterfall('system-prompt/assemble', assembly, context, async () => assembly)
}
const services = {
  workingDirectory: { ensure: async () => folder },
  tools: { register: adding(tools), [has('0.2.3-alpha.2') ? 'getAll' : 'schemas']: list },
  commands: { register: adding(commands) },
  skills: { register() {} },
  systemPrompt: { section: (section) => sections.push(section), assemble },
  sandboxPolicy: { resolve: () => ({ mode: 'workspace-write', workspaceRoot: has('0.2.2-rc.1') ? folder : began }) },
  sandbox: { confine: async (argv, { workspaceRoot }) => ({ argv: ['env', `ROOT=${workspaceRoot}`, ...argv] }) },
}
if (broken) {
  const [service, method] = broken.split('.')
  services[service][method] = () => {
    throw new Error(`${method} has changed`)
  }
}
for (const [name, service] of Object.entries(services)) if (name !== without) ctx.provide(name, service)

await ctx.plugin(Subprocess)
const row = ctx.plugin(await import(`${shim}/index.js`), { python, scout })
await row
await ctx.plugin(await import(`${shim}/mode.js`))
await new Promise(setImmediate)
const atLoad = { tools: [...tools.keys()], commands: [...commands.keys()] }
await ctx.get('cargoByHarness').worker.start()
await ctx.serial('agent/created', { agent })

// In each step the model makes some calls. A call to bash writes a Makefile.
const seen = []
for (const calls of steps) {
  const fixed = list()
  const declared = (await assemble({ agent, signal })).tools ?? fixed
  const step = { tools: Object.fromEntries(declared.map((tool) => [tool.name, tool.description])), results: [] }
  for (const [name, input] of calls) {
    const tool = declared.find((each) => each.name === name)
    if (name === 'bash') writeFileSync(`${folder}/Makefile`, input)
    else if (!tool || tool !== tools.get(name)) step.results.push('UNKNOWN_TOOL')
    else step.results.push(await tool.execute(input, { agent, signal }).catch((error) => `Error: ${error.message}`))
    await ctx.waterfall('tools/post-execute', { agent, signal }, {}, async () => ({ kind: 'accept' }))
  }
  seen.push(step)
}
const doctor = await commands.get('cargo-doctor').handler({ agent, rawInput: '', signal })
console.log(JSON.stringify({ atLoad, steps: seen, doctor, prompt: sections.map(({ text }) => text()).join() }))
await row.dispose()
