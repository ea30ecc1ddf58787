"""Random copybooks, and records for them. Nothing here works out an offset or a size."""

import itertools
import textwrap
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Optional

from oracle.fields import Kind, Kinds
from support import literal

# No record has more values than this, so none is longer than LONGEST bytes.
MOST_VALUES = 60
LONGEST = 3000


@dataclass(eq=False)
class Item:
    name: str
    clauses: str = ""
    kind: Optional[Kind] = None  # of an elementary item
    children: list = field(default_factory=list)
    occurs: int = 0
    least: int = 0
    counter: Optional["Item"] = None
    rivals: list = field(default_factory=list)  # the items that redefine it

    def views(self):
        return [self, *self.rivals]

    def walk(self, depth=0, tables=()):
        """Each item from this one down, with its depth and the tables that it is or is in."""
        tables += (self,) * bool(self.occurs)
        yield self, depth, tables
        for child in self.children:
            for view in child.views():
                yield from view.walk(depth + 1, tables)


@dataclass
class Record:
    statements: list = field(default_factory=list)
    values: dict = field(default_factory=dict)  # by column; views that are not in use have none

    def insertion(self, table):
        values = map(in_sql, self.values.values())
        return f"INSERT INTO {table} ({', '.join(self.values)}) VALUES ({', '.join(values)});"


class Copybook:
    def __init__(self, name, random, dialect):
        self.name = name
        self._random = random
        self._kinds = Kinds(random, dialect)
        self._is_default = dialect.is_default
        has_counters = random.random() < 0.5
        # In the default dialect, only a table that ends the record may vary.
        self._may_vary = has_counters and not dialect.is_default
        while True:
            self._numbers = itertools.count(1)
            self.counters = []
            self.root = Item(name, children=self._children(0, self._kinds.any, False, False))
            if has_counters and dialect.is_default:
                last = self._item(0, self._kinds.any, True, False, False)
                last.clauses += " " + self._repeat(last, True)
                self.root.children.append(last)
            self.root.children[:0] = self.counters
            self._unalign_nested_tables()
            if self._count_values() <= MOST_VALUES:
                break

    def text(self):
        lines = []
        for item, depth, _ in self.root.walk():
            entry = f"{5 * depth or 1:02} {item.name} {item.clauses}".strip() + "."
            margin = " " * (7 + 2 * depth)
            # GnuCOBOL takes a line that begins with "$" for a directive.
            lines += textwrap.wrap(entry.replace(" $", "~$"), 72, initial_indent=margin,
                                   subsequent_indent=margin + "    ", break_on_hyphens=False)
        return "\n".join(lines).replace("~", " ") + "\n"

    def draw_record(self, is_full):
        counts = {}
        for item, _, _ in self.root.walk():
            if item.counter:
                counts[item.counter] = self._random.randint(item.occurs if is_full else item.least,
                                                            item.occurs)
        record = Record()
        self._fill(record, counts, self.root, [], 0, True)
        return record

    def _fill(self, record, counts, item, outer_subscripts, outer_occurrence, outer_exists):
        for index in range(item.occurs or 1):
            subscripts = outer_subscripts + [str(index + 1)] * bool(item.occurs)
            occurrence = outer_occurrence * (item.occurs or 1) + index
            exists = outer_exists and index < counts.get(item.counter, index + 1)
            for child in item.children:
                view = self._random.choice(child.views())
                self._fill(record, counts, view, subscripts, occurrence, exists)
            if not item.kind:
                continue
            stored, expected = (counts[item],) * 2 if item in counts else item.kind.draw()
            column = f"{item.name.lower().replace('-', '_')}{occurrence or ''}"
            record.values[column] = expected if exists else None
            if exists:
                record.statements.append(item.kind.statement.format(
                    value=stored, item=subscripted(item, subscripts)))

    def _unalign_nested_tables(self):
        """GnuCOBOL pads a table by moving its last item, onto the next element of an inner one."""
        for item, _, tables in self.root.walk():
            if item.children and len(tables) > 1:
                for part, _, _ in tables[0].walk():
                    part.clauses = part.clauses.replace(" SYNC", "")

    def _count_values(self):
        total = 0
        for item, _, tables in self.root.walk():
            count = bool(item.kind)
            for table in tables:
                count *= table.occurs
            total += count
        return total

    def _new_item(self):
        return Item(f"{self.name}-{next(self._numbers)}-X")

    def _children(self, depth, make_kind, in_table, in_view):
        children = []
        for position in range(self._random.randint(1, 3) if depth else self._random.randint(2, 7)):
            # In a record that slides, GnuCOBOL gives each view bytes of its own.
            has_rivals = not self._may_vary and self._random.random() < 0.15
            item = self._item(depth, make_kind, in_table, in_view or has_rivals, not has_rivals)
            for _ in range(self._random.randint(1, 2) * has_rivals):
                rival = self._item(depth, make_kind, in_table, True, True)
                rival.clauses = f"REDEFINES {item.name} {rival.clauses}"
                item.rivals.append(rival)
            if self._is_default:
                for view in item.views():
                    view.clauses += " SYNC" * (self._random.random() < 0.5)
            # GnuCOBOL places slack differently in a table and at the start of a group, and neither
            # compiler says what becomes of it after a table that slides.
            elif (item.kind and item.kind.can_align and position > 0 and not self._may_vary
                    and not (in_table or in_view or has_rivals) and self._random.random() < 0.7):
                item.clauses += " SYNC"
            children.append(item)
        return children

    def _item(self, depth, make_kind, in_table, in_view, may_repeat):
        random = self._random
        item = self._new_item()
        clauses = []
        if may_repeat and random.random() < 0.25:
            clauses.append(self._repeat(item, self._may_vary and not in_view))
        if depth < 4 and random.random() < 0.3:
            if make_kind == self._kinds.any:
                clause, make_kind = self._inheritance()
                clauses.append(clause)
            in_table = in_table or item.occurs > 0
            item.children = self._children(depth + 1, make_kind, in_table, in_view)
        else:
            item.kind = make_kind()
            clauses.append(item.kind.clauses)
        random.shuffle(clauses)
        item.clauses = " ".join(" ".join(clauses).split())
        return item

    def _inheritance(self):
        """A clause for a group, and what makes the elementary items beneath it."""
        kinds = self._kinds
        return self._random.choice([("", kinds.any)] * 7 + [
            ("USAGE COMP-3", lambda: kinds.packed("")),
            ("COMP", lambda: kinds.binary("")),
            (kinds.sign_clause(), kinds.unedited)])

    def _repeat(self, item, may_vary):
        item.occurs = self._random.randint(2, 4)
        if not may_vary or self._random.random() < 0.3:
            return f"OCCURS {item.occurs} TIMES"
        item.least = self._random.randint(0, 1)
        item.counter = self._new_item()
        item.counter.clauses = self._random.choice(["PIC 99", "PIC S9(4) COMP", "PIC 9(3) COMP-3"])
        item.counter.kind = Kind(item.counter.clauses, None)
        self.counters.append(item.counter)
        return f"OCCURS {item.least} TO {item.occurs} DEPENDING ON {item.counter.name}"


def in_sql(value):
    if value is None:
        return "NULL"
    return literal(f"{value:f}" if isinstance(value, Decimal) else value)


def subscripted(item, subscripts):
    return f"{item.name} ({' '.join(subscripts)})" if subscripts else item.name
