// How a call looks in the chat: its command line, and its output as in a terminal.
// Later web pages ignore this, and draw a row from the arguments and the failure mark.

const LONGEST_VALUE = 80

/**
 * @param {import('./host.js').Tool} tool
 * @param {() => boolean} mustWait
 * @returns {Pick<import('./host.js').Definition, 'presentCall' | 'presentResult'>}
 */
export function presenters(tool, mustWait) {
  return {
    presentCall(input) {
      const title = commandLine(tool, Object(input))
      const description = mustWait() ? `${title} (runs after the plugin's one-time set-up)` : title
      return { card: 'terminal', title, description }
    },
    presentResult(_input, { content, isError }) {
      const output = content.map((block) => (block.type === 'text' ? block.text : '')).join('\n')
      // DSH stores nothing of a failed call but its text, whose verdict shows the status if there is one.
      const exitCode = isError ? Number(output.match(/^.* \(exit (\d+)\)/)?.[1] ?? 1) : 0
      return { card: 'terminal', output: output.replace(/^Error: /, ''), exitCode }
    },
  }
}

/**
 * @param {import('./host.js').Tool} tool
 * @param {Record<string, unknown>} input
 */
function commandLine({ command, positional }, input) {
  const words = positional.flatMap((name) => input[name] ?? []).map(shown)
  const options = Object.entries(input)
    .filter(([name, value]) => !positional.includes(name) && value !== null)
    .map(([name, value]) => `${shown(name)}: ${[value].flat().map(shown).join(' ')}`)
  return [command, ...words, ...(options.length ? [`(${options.join(', ')})`] : [])].join(' ')
}

/** @param {unknown} value */
function shown(value) {
  const text = typeof value === 'string' && /^[^\s"\p{C}]+$/u.test(value) ? value : JSON.stringify(value)
  const characters = [...text]
  return characters.length > LONGEST_VALUE ? `${characters.slice(0, LONGEST_VALUE).join('')}…` : text
}
