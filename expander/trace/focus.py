"""Which calls a line means, when written calls stand in each other's arguments."""

from expander.expand.journal import Record
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.calls import is_written
from expander.selection import Selection
from grammar.tree import first_token


def calls_on(line: int, records: list[Record]) -> list[Record]:
    """The outermost `macro_rules!` calls that start on the line, or else the innermost around it."""
    around = [
        record
        for record in records
        if record.outcome is not None
        and (record.outcome.step is not None or record.failure is not None)
        and is_written(record.call)
        and Selection(line).covers(record.call)
    ]
    starting = [record for record in around if first_token(record.call).place().line == line]
    if starting:
        return [record for record in starting if not any(encloses(other, record) for other in starting)]
    return [record for record in around if not any(encloses(record, other) for other in around)]


def encloses(outer: Record, inner: Record) -> bool:
    if isinstance(outer.call, AttributeCall) and outer.call.is_derive:
        return False
    group, other = outer.call.arguments, inner.call.arguments
    return group.origin is other.origin and group.pos < other.pos < group.close
