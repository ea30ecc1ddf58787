"""Everyday queries, in SQL that both PostgreSQL and DuckDB take. `{}` stands for the table.

Each orders its rows fully, so that the answers can be compared.
"""

from typing import NamedTuple

from files import NARROW, TEXT, VARIABLE, WIDE, File
from lineitem import LINEITEM, ORDERS, PARTS


class Query(NamedTuple):
    file: File
    sql: str

    def on(self, table: str) -> str:
        return self.sql.format(table)


SMALL_TABLES = {
    "branches": """
        SELECT n::integer AS branch, 'B' || n AS code, 'Area ' || n % 7 AS area,
               n % 10 = 3 AS is_flagship, (n % 5 * 0.01)::numeric(3, 2) AS commission
          FROM generate_series(100, 199) AS s (n)""",
    "watched_cities": "SELECT * FROM (VALUES ('Geneva'), ('Málaga'), ('Oslo')) AS c (city)",
    "orders": f"""
        SELECT n::integer AS o_orderkey,
               (ARRAY['1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW'])[n % 5 + 1]
                 AS o_orderpriority
          FROM generate_series({ORDERS[0]}, {ORDERS[-1]}) AS s (n)""",
    "part": f"""
        SELECT n::integer AS p_partkey,
               (ARRAY['STANDARD', 'SMALL', 'MEDIUM', 'LARGE', 'ECONOMY', 'PROMO'])[n % 6 + 1]
                 || (ARRAY[' TIN', ' NICKEL', ' BRASS', ' STEEL', ' COPPER'])[n % 5 + 1] AS p_type
          FROM generate_series({PARTS[0]}, {PARTS[-1]}) AS s (n)""",
}

ON_NARROW = {
    "revenue": """
        SELECT region, sum(quantity * amount) FROM {} WHERE quantity BETWEEN 1 AND 9999999
         GROUP BY 1 ORDER BY 1""",
    "item_prefix": """
        SELECT left(item_code, 2), count(*), sum(amount) FROM {}
         GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 20""",
    "distinct_items": "SELECT branch, count(DISTINCT item_code) FROM {} GROUP BY 1 ORDER BY 1",
    "largest_sales": """
        SELECT amount, item_code, branch, sale_date FROM {} ORDER BY 1 DESC, 2, 3, 4 LIMIT 10""",
    "sales_by_area": """
        SELECT area, count(*), sum(amount) FROM {} JOIN branches USING (branch)
         GROUP BY 1 ORDER BY 1""",
    "size_bands": """
        SELECT CASE WHEN amount < 0 THEN 'refund' WHEN amount < 100 THEN 'small'
                    WHEN amount < 10000 THEN 'medium' ELSE 'large' END, count(*), avg(amount)
          FROM {} GROUP BY 1 ORDER BY 1""",
    "refund_rate": """
        SELECT sale_date % 100, count(*) FILTER (WHERE amount < 0), count(*),
               sum(amount) FILTER (WHERE amount > 0)
          FROM {} GROUP BY 1 ORDER BY 1""",
    "subtotals": """
        SELECT region, branch, sum(amount) FROM {} GROUP BY ROLLUP (region, branch)
         ORDER BY 1, 2""",
    "best_sellers": """
        SELECT item_code, sum(quantity), count(*) FROM {} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10""",
    "flagships": """
        SELECT sale_date, sum(amount) FROM {}
         WHERE branch IN (SELECT branch FROM branches WHERE is_flagship) GROUP BY 1 ORDER BY 1""",
    "idle_branches": "SELECT branch + 50 FROM branches EXCEPT SELECT branch FROM {} ORDER BY 1",
}

ON_TEXT = {
    "search": """
        SELECT region, count(*), sum(amount) FROM {} WHERE narrative ILIKE '%refund%'
         GROUP BY 1 ORDER BY 1""",
    "channels": "SELECT upper(channel), count(*), sum(amount + fee) FROM {} GROUP BY 1 ORDER BY 1",
    "months": """
        SELECT left(posted_at, 7), count(*), sum(amount), max(fee) FROM {} GROUP BY 1 ORDER BY 1""",
    "cards": """
        SELECT merchant_city, count(DISTINCT card_no), count(DISTINCT merchant_no) FROM {}
         GROUP BY 1 ORDER BY 1""",
    "high_fees": """
        SELECT branch, count(*), sum(fee) FROM {} WHERE amount > 0 AND fee > amount * 0.05
         GROUP BY 1 ORDER BY 1""",
    "latest": """
        SELECT posted_at, transaction_id, merchant_name, amount FROM {} WHERE region = 'DE'
         ORDER BY 1 DESC, 2, 3, 4 LIMIT 20""",
    "watched": """
        SELECT channel, count(*), sum(abs(amount)) FROM {} AS t
         WHERE EXISTS (SELECT 1 FROM watched_cities WHERE city = t.merchant_city)
         GROUP BY 1 ORDER BY 1""",
    "largest_by_area": """
        SELECT amount, transaction_id, area FROM {} AS t JOIN branches ON code = t.branch
         ORDER BY 1 DESC, 2, 3 LIMIT 10""",
    "places": "SELECT DISTINCT region, merchant_city FROM {} ORDER BY 1, 2",
}

ON_VARIABLE = {
    "first_lines": """
        SELECT region,
               sum(coalesce(quantity1 * unit_price1, 0) + coalesce(quantity2 * unit_price2, 0))
          FROM {} GROUP BY 1 ORDER BY 1""",
    "spread": """
        SELECT line_count, avg(amount), stddev(amount), var_pop(amount) FROM {}
         GROUP BY 1 ORDER BY 1""",
    "flags": """
        SELECT branch, bool_or(amount < -50000000000), bool_and(line_count < 8), min(order_date)
          FROM {} GROUP BY 1 ORDER BY 1""",
    "big_customers": """
        SELECT customer, count(*), sum(amount) FROM {} GROUP BY 1 HAVING count(*) > 1
         ORDER BY 3 DESC, 1 LIMIT 25""",
    "weekdays": """
        SELECT extract(dow FROM make_date(2000 + order_date / 10000, order_date / 100 % 100,
                                          order_date % 100)), count(*), sum(amount)
          FROM {} GROUP BY 1 ORDER BY 1""",
    "every_branch": """
        SELECT code, count(customer), sum(amount) FROM branches LEFT JOIN {} USING (branch)
         GROUP BY 1 ORDER BY 1""",
    "commission": """
        SELECT area, sum(amount * commission) FROM {} JOIN branches USING (branch)
         WHERE line_count > 0 GROUP BY 1 ORDER BY 1""",
}

ON_WIDE = {
    "net": """
        SELECT region, sum(figure_1 - figure_5), sum(figure_9::bigint + figure_8) FROM {}
         GROUP BY 1 ORDER BY 1""",
    "overdrawn": "SELECT count(*), sum(amount - figure_19) FROM {} WHERE amount > figure_19",
    "top_accounts": """
        SELECT amount + figure_5, account_no, region, figure_1, figure_6, figure_10, figure_101
          FROM {} ORDER BY 1 DESC, 2, 3, 4, 5, 6, 7 LIMIT 10""",
    "two_years": """
        SELECT year, region, sum(amount)
          FROM (SELECT 1 AS year, region, amount FROM {0}
                UNION ALL SELECT 2, region, amount FROM {0}) AS both_years
         GROUP BY 1, 2 ORDER BY 1, 2""",
    "cube": """
        SELECT region, branch / 10 AS district, count(*), sum(amount) FROM {}
         GROUP BY CUBE (region, branch / 10) ORDER BY 1, 2""",
}

ON_LINEITEM = {
    "tpch_1": """
        SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
               sum(l_extendedprice * (1 - l_discount)),
               sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
               avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
          FROM {} WHERE l_shipdate <= date '1998-12-01' - interval '90' day
         GROUP BY 1, 2 ORDER BY 1, 2""",
    "tpch_6": """
        SELECT sum(l_extendedprice * l_discount) FROM {}
         WHERE l_shipdate >= date '1994-01-01'
           AND l_shipdate < date '1994-01-01' + interval '1' year
           AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24""",
    "tpch_12": """
        SELECT l_shipmode,
               sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END),
               sum(CASE WHEN o_orderpriority NOT IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END)
          FROM orders, {}
         WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP')
           AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
           AND l_receiptdate >= date '1994-01-01'
           AND l_receiptdate < date '1994-01-01' + interval '1' year
         GROUP BY 1 ORDER BY 1""",
    "tpch_14": """
        SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%'
                                 THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
                 / sum(l_extendedprice * (1 - l_discount))
          FROM {}, part
         WHERE l_partkey = p_partkey AND l_shipdate >= date '1995-09-01'
           AND l_shipdate < date '1995-09-01' + interval '1' month""",
    "shipments": """
        SELECT date_trunc('month', l_shipdate)::date, count(*), sum(l_extendedprice) FROM {}
         GROUP BY 1 ORDER BY 1""",
    "late": """
        SELECT extract(year FROM l_shipdate), l_shipmode, avg(l_receiptdate - l_shipdate),
               count(*) FILTER (WHERE l_receiptdate > l_commitdate)
          FROM {} GROUP BY 1, 2 ORDER BY 1, 2""",
    "many_groups": """
        SELECT l_suppkey, l_shipmode, l_linenumber, l_returnflag, sum(l_quantity) FROM {}
         GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 1, 2, 3, 4 LIMIT 10""",
    "some_records": """
        SELECT record_number, l_orderkey, l_extendedprice, l_comment FROM {}
         WHERE record_number BETWEEN 900 AND 919 ORDER BY 1""",
}

QUERIES = {
    name: Query(file, sql)
    for file, queries in [
        (NARROW, ON_NARROW),
        (TEXT, ON_TEXT),
        (VARIABLE, ON_VARIABLE),
        (WIDE, ON_WIDE),
        (LINEITEM, ON_LINEITEM),
    ]
    for name, sql in queries.items()
}
ON_TWO_CORES = ["revenue", "largest_sales", "sales_by_area", "search", "spread", "tpch_1", "late"]
