"""What a call that has to stay would have become."""

from expander.resolving.modules import Site
from expander.respelling.hygiene import Plan
from expander.respelling.scopes import Scopes
from expander.respelling.semantics.variables import bound_names
from expander.respelling.surroundings import Surroundings
from expander.walking.records import Journal
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.tree import Node


def preview_text(output: Node, site: Site) -> str:
    """Its variables are kept apart among themselves, since the code around it is not shown."""
    scopes = Scopes(bound_names(output), Surroundings(site, []), {}, False)
    scopes.visit(output)
    Plan(scopes, False).carry_out(Journal())
    punctuate(Node("block", output.parts) if output.kind == "sequence" else output)
    return Printer(site.module.unit.crate.edition).text(output)
