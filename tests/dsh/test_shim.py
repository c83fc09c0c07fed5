"""The shim by itself: its lint, its types, and the branch for DSH releases that cannot be installed yet."""

import json
from pathlib import Path

from plugin import VERSION
from tests.dsh.driver import run

ROOT = Path(__file__).parents[2]
SHIM = ROOT / "plugin/dsh/shim"

# A real Cordis context, with a stand-in for the registry that replaces preset folders in DSH 0.1.7.
LATER_HOST = """
import { Context } from '@deepseek-ai/cordis'
const preset = await import(process.argv[1])
const ctx = new Context()
const events = []
const registered = Promise.withResolvers()
const shell = { id: 'tool-bash', name: 'bash', disabled: { __jsExpr: 'false' } }
const standard = { options: { id: 'preset-standard', config: { plugins: [shell] } } }
ctx.provide('loader', { entries: () => [standard] })
ctx.provide('agentPresets', {
  async register(definition) {
    events.push(definition)
    setImmediate(registered.resolve)
    return async () => void events.push('withdrawn')
  },
})
const row = ctx.plugin(preset)
await registered.promise
await row.dispose()
console.log(JSON.stringify(events))
"""


def test_lint_and_format(node_env):
    report = json.loads(run(["biome", "check", "--reporter=json", "."], node_env, SHIM))
    assert report["diagnostics"] == []
    assert report["summary"]["unchanged"] >= len(list(SHIM.glob("*.js")))


def test_types_against_dshs_own_declarations(node_env):
    assert "/dsh-tools/" in run(["tsc", "--project", ".", "--listFiles"], node_env, SHIM)


def test_a_later_host_gets_the_mode_as_a_definition(node_env):
    argv = ["node", "--input-type=module", "--eval", LATER_HOST, (SHIM / "preset.js").as_uri()]
    definition, last = json.loads(run(argv, node_env, ROOT / ".cache/dsh/host"))
    assert (definition["id"], definition["name"], last) == ("cbh", "Cargo by Harness", "withdrawn")
    assert definition["plugins"] == [
        {"id": "tool-bash", "name": "bash", "disabled": {"__jsExpr": "false"}},
        {"id": "cargo-by-harness", "name": "cargo-by-harness/mode"},
    ]


def test_the_bundle_and_the_distribution_have_one_version():
    assert json.loads((ROOT / "package.json").read_text())["version"] == VERSION
