"""Random filters and aggregates over a table called t."""

from decimal import Context, Decimal

from support import literal

FILTERS = {
    "number": ["comparison", "between", "in", "is_null"],
    "float": ["comparison", "between", "in", "is_null"],
    "date": ["comparison", "between", "in", "is_null"],
    "text": ["comparison", "between", "in", "is_null", "like"],
}
AGGREGATES = {
    "number": ["count", "sum", "avg", "min", "max"],
    "float": ["count", "sum", "avg", "min", "max"],
    "date": ["count", "min", "max"],
    "text": ["count", "min", "max"],
}
IDENTITY_FUNCTION = """CREATE FUNCTION identity(anyelement) RETURNS anyelement
  LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN RETURN $1; END'"""
JUNCTIONS = ["AND", "OR", "NOT"]
OPERANDS = ["constant", "parameter", "subquery", "cast", "function"]

_EXTREMES = {
    "number": [(value, "numeric") for value in ["NaN", "Infinity", "-1e50", "1e-50", "-0.0"]]
    + [("32768", "integer"), (-(2**63), "bigint")],
    "float": [("NaN", "float8"), ("-Infinity", "float8"), ("-0", "float8"), ("0.125", "real")],
    "date": [("infinity", "date"), ("0044-03-15 BC", "date"), ("2000-02-29 12:00", "timestamp")],
    "text": [("€", "text"), ("a ", "text"), ("z" * 99, "text")],
}


class Query:
    """Writes the parts of one query, and keeps track of the columns and parameters in them."""

    def __init__(self, rng, table, collations, operands=OPERANDS):
        self._rng = rng
        self._table = table
        self._collations = collations
        self._operands = operands
        self.columns = []
        self.parameters = []  # pairs of a literal and its type

    def column(self, *families):
        column = self._rng.choice(
            [column for column in self._table.columns if not families or column.family in families]
        )
        self.columns.append(column)
        return column

    def any(self):
        rng = self._rng
        where = f"WHERE {self.condition(rng.randint(0, 3))}" if rng.random() < 0.75 else ""
        if rng.random() < 0.35:
            return f"SELECT {self._names(rng.randint(1, 3))} FROM t {where}"
        calls = [self.aggregate(self.column()) for _ in range(rng.randint(1, 4))]
        calls = ", ".join(calls + ["count(*)"] * rng.randint(0, 1))
        if rng.random() < 0.3:
            return f"SELECT {calls} FROM t {where}"
        keys = self._names(rng.choice([1, 1, 2, 3]))
        having = f"HAVING count({self.column().name}) > 2" if rng.random() < 0.15 else ""
        return f"SELECT {keys}, {calls} FROM t {where} GROUP BY {keys} {having}"

    def aggregate(self, column, function=None):
        function = function or self._rng.choice(AGGREGATES[column.family])
        return f"{function}({self._collated(column)})"

    def condition(self, depth):
        if depth > 0:
            return self.junction(self._rng.choice(JUNCTIONS), lambda: self.condition(depth - 1))
        if self._rng.random() < 0.1:
            return self._left_to_the_executor()
        column = self.column()
        return self.filter(column, self._rng.choice(FILTERS[column.family]))

    @staticmethod
    def junction(word, make_part):
        return f"NOT ({make_part()})" if word == "NOT" else f"({make_part()} {word} {make_part()})"

    def filter(self, column, kind):
        rng = self._rng
        subject = self._collated(column)
        negation = rng.choice(["", "", "NOT"])
        if kind == "comparison":
            sides = rng.sample([subject, self._operand(column)], 2)
            return f" {rng.choice(['=', '<>', '<', '<=', '>', '>='])} ".join(sides)
        if kind == "between":
            low, high = self._operand(column), self._operand(column)
            return f"{subject} {negation} BETWEEN {low} AND {high}"
        if kind == "in":
            members = [self._operand(column) for _ in range(rng.choice([1, 2, 4, 12]))]
            return f"{subject} {negation} IN ({', '.join(members)})"
        if kind == "like":
            prefix = rng.choice(column.samples)[: rng.randint(0, 3)].replace("\\", r"\\")
            return f"{subject} {negation} LIKE {self._passed(prefix + '%', 'text')}"
        return f"{column.name} IS {negation} NULL"

    def _left_to_the_executor(self):
        if self._rng.random() < 0.5:
            return f"{self.column().name}::text ~ '[1a]'"
        return f"{self.column('number').name} < {self.column('number').name}"

    def _names(self, count):
        return ", ".join(self.column().name for _ in range(count))

    def _collated(self, column):
        if column.family == "text" and self._rng.random() < 0.3:
            return f'{column.name} COLLATE "{self._rng.choice(self._collations)}"'
        return column.name

    def _operand(self, column):
        rng = self._rng
        sql_type = {"number": "numeric", "float": "float8"}.get(column.family, column.family)
        value = rng.choice(column.samples)
        if rng.random() < 0.1:
            return self._passed(*rng.choice(_EXTREMES[column.family]))
        if column.family == "number":
            if rng.random() < 0.2:  # between two values of the column, or beside one
                value = Context(99).add(Decimal(value), Decimal(rng.choice(["0.5", "-1e-39", "1"])))
            elif "." not in value and len(value) < 10:
                sql_type = rng.choice(["numeric", "integer", "bigint"])
        if "parameter" in self._operands and rng.random() < 0.02:
            return self._parameter("NULL", sql_type)
        return self._passed(value, sql_type)

    def _passed(self, value, sql_type):
        way = self._rng.choice(self._operands)
        if way == "parameter":
            return self._parameter(literal(value), sql_type)
        constant = f"{literal(value)}::{sql_type}"
        if way == "function":
            return f"public.identity({constant})"
        if way == "cast" and sql_type == "integer":
            # This cast leaves the upper half of a negative number's Datum clear.
            return f"x'{int(value) % 2**32:08X}'::integer"
        if way == "cast":
            return f"public.identity({literal(value)}::text)::{sql_type}"
        return f"(SELECT {constant})" if way == "subquery" else constant

    def _parameter(self, constant, sql_type):
        self.parameters.append((constant, sql_type))
        return f"${len(self.parameters)}"
