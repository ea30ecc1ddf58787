"""Random queries over a table called t that compute with its columns, and may overflow or raise."""

from random_queries import Query

# It raises for one text in 64.
PICKY_FUNCTION = """CREATE FUNCTION picky(text) RETURNS integer
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS
  'BEGIN IF hashtext($1) % 64 = 0 THEN RAISE EXCEPTION ''no'' USING ERRCODE = ''22023''; END IF;
   RETURN length($1); END'"""

# Each letter in braces is filled with an expression: a number, text, date or condition. K is a constant.
FORMS = {
    "N": [
        "({N} + {N})", "({N} - {K})", "({N} * {N})", "({K} * {N})", "({N} / {N})", "({N} % {K})",
        "(- {N})", "abs({N})", "round({N}::numeric, 1)", "{N}::integer", "{N}::bigint",
        "{N}::numeric(12, 1)", "coalesce({N}, {K})", "coalesce({N}, {N})", "nullif({N}, {K})",
        "CASE WHEN {C} THEN {N} ELSE {K} END", "CASE WHEN {C} THEN {N} WHEN {C} THEN {N} END",
        "CASE {T} WHEN 'A' THEN {N} ELSE {N} END", "length({T})", "extract(year FROM {D})",
        "({D} - {D})", "floor({N}::numeric)", "ceil({N}::numeric)",
        "trunc({N}::numeric, 1)", "greatest({N}, {K})", "least({N}, {N})", "public.picky({T})",
    ],
    "T": [
        "left({T}, 1)", "substr({T}, 2, 3)", "trim({T})", "lower(right({T}, 2))",
        "upper({T})", "coalesce({T}, '-')", "({T} || 'x')", "to_char({D}, 'YYYY')",
        "CASE WHEN {C} THEN {T} ELSE 'other' END",
    ],
    "D": ["date_trunc('month', {D}::timestamp)::date", "({D} + 30)", "coalesce({D}, '2001-01-01')"],
    "C": [
        "({N} < {N})", "({N} >= {K})", "({N} IN (0, 1, 2.5))", "({D} <= {D})", "({T} ILIKE '%a%')",
        "({T} = 'A')", "({N} IS NULL)", "({C} AND {C})", "({C} OR {C})", "(NOT {C})",
    ],
}  # fmt: skip
FAMILIES = {"N": "number", "T": "text", "D": "date"}
CONSTANTS = ["0", "1", "7", "(-3)", "0.25", "100.000", "2147483647", "1e30"]
AGGREGATES = [
    "sum({N})", "avg({N})", "count({N})", "count(*) FILTER (WHERE {C})",
    "sum({N}) FILTER (WHERE {C})", 'max({T} COLLATE "C")', "min({D})", "bool_and({C})",
    "bool_or({C})", "trim_scale(min({N}::numeric))", "stddev({N})", "var_pop({N})",
]  # fmt: skip

# Each shape of query, by what EXPLAIN says where the scan takes it over. A is an aggregate, G a key.
SHAPES = {
    "filter": ("SELECT count(*), max(record_number) FROM t WHERE {C} AND {C}", "Pushed Down Filter"),
    "totals": ("SELECT {A}, {A} FROM t WHERE {C}", "Pushed Down Aggregates"),
    "groups": ("SELECT {G}, {G}, {A} FROM t GROUP BY 1, 2", "Pushed Down Group Key"),
    "distinct": ("SELECT DISTINCT {G} FROM t", "Pushed Down Group Key"),
    "count distinct": ("SELECT {G}, count(DISTINCT {G}), {A} FROM t GROUP BY 1", "Down Group Key"),
    "rollup": ("SELECT {G}, {G}, {A} FROM t GROUP BY ROLLUP (1, 2)", "Pushed Down Group Key"),
    "weighted join": (
        "SELECT v.name, sum({N} * v.rate), avg(v.key) FILTER (WHERE {C}) FROM t"
        " JOIN (VALUES (1, 'a', 2.5), (1, 'b', 3), (2, 'a', NULL)) v (key, name, rate)"
        " ON v.key = length({T}) GROUP BY 1",
        "Pushed Down Group Key",
    ),
    "join": (
        "SELECT v.name, {A} FROM t JOIN (VALUES (1, 'a'), (1, 'b'), (2, 'a'), (NULL, 'c'))"
        " v (key, name) ON v.key = length({T}) GROUP BY 1",
        "Pushed Down Group Key",
    ),
    "outer join": (
        "SELECT v.name, count(*), {A} FROM (VALUES (1, 'a'), (1, 'b'), (2, 'a'), (-1, 'c'))"
        " v (key, name) LEFT JOIN t ON v.key = length({T}) GROUP BY 1",
        "Pushed Down Group Key",
    ),
    "union all": ("SELECT {G}, {A} FROM (TABLE t UNION ALL TABLE t) t GROUP BY 1", "Down Group Key"),
    "union": ("SELECT {T} FROM t UNION SELECT {T} FROM t", "Pushed Down Distinct"),
    "joined top rows": (
        "SELECT {D}, record_number, v.name FROM t LEFT JOIN (VALUES (1, 'a'), (1, 'b'))"
        " v (key, name) ON v.key = record_number ORDER BY 1 DESC, 2, 3 LIMIT 7",
        "Pushed Down Top Rows",
    ),
    "top rows": (
        "SELECT {D}, {T}, record_number FROM t WHERE {C}"
        " ORDER BY 1 DESC, 2 NULLS FIRST, 3 LIMIT 7 OFFSET 2",
        "Pushed Down Top Rows",
    ),
}


class ExpressionQuery(Query):
    def fill(self, template, depth):
        """Fills a template's places with expressions that are nested no deeper than this."""
        pieces = template.replace("}", "{").split("{")
        pieces[1::2] = [self._expression(letter, depth) for letter in pieces[1::2]]
        return "".join(pieces)

    def _expression(self, letter, depth):
        rng = self._rng
        if letter == "K":
            return rng.choice(CONSTANTS)
        if letter == "A":
            return self.fill(rng.choice(AGGREGATES), depth)
        if letter == "G":
            # Of equal numbers that show differently, any may stand for the group.
            return self.fill(rng.choice(["{T}", "{D}", "{C}", "sign({N}::numeric)"]), depth)
        if letter == "C" and depth <= 0:
            return self.fill(rng.choice([form for form in FORMS["C"] if "{C}" not in form]), 0)
        if letter != "C" and (depth <= 0 or rng.random() < 0.3):
            name = self.column(FAMILIES[letter]).name
            return f'({name} COLLATE "C")' if letter == "T" else name
        return self.fill(rng.choice(FORMS[letter]), depth - 1)
