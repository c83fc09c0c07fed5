"""What a call that has to stay would have become."""

from expander.emit.hygiene import RenamePlan
from expander.emit.scopes import Scopes
from expander.emit.semantics.variables import bound_names
from expander.emit.surroundings import Surroundings
from expander.expand.journal import Journal
from expander.nameres.modules import Site
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.tree import Node


def preview_text(output: Node, site: Site, edits: Edits) -> str:
    """Its variables are kept apart among themselves, since the code around it is not shown."""
    output = edits.current(output)
    scopes = Scopes(bound_names(output, edits), Surroundings(site, []), edits)
    scopes.visit(output)
    RenamePlan(scopes, False).carry_out(Journal(edits))
    punctuate(Node(Kind.BLOCK, output.parts) if output.kind is Kind.SEQUENCE else output, edits)
    return Printer(site.module.unit.crate.edition, edits).text(output)
