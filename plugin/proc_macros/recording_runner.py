"""The runner of an expansion, which also stores for look-ups what the macros declare."""

from functools import cached_property

from expander.expanders.runner import Invocation, Reply
from plugin.proc_macros.toolchain_runner import ToolchainRunner
from resolver.api.macro_outputs import MacroOutputs
from resolver.cargo import CargoCrate


class RecordingRunner(ToolchainRunner):
    @cached_property
    def _outputs(self) -> dict[CargoCrate, MacroOutputs]:
        return {}

    def run(self, invocation: Invocation) -> Reply:
        caller = invocation.caller
        if not (invocation.makes_items and isinstance(caller, CargoCrate)):
            return super().run(invocation)
        if caller not in self._outputs:
            self._outputs[caller] = MacroOutputs(caller)
        return self._outputs[caller].record(invocation, super().run)

    def close(self) -> None:
        super().close()
        for outputs in self._outputs.values():
            outputs.save()
