"""A reduce-side join of orders to their customers: python join.py CUSTOMERS.csv ORDERS.csv

Each input has a mapper of its own. A key's values arrive in input order, so the customer comes
before the orders, and those need not fit in memory.
"""

import sys

import fastmr


def customer(_, row):
    yield row["id"], ("customer", row["name"])


def order(_, row):
    yield row["customer"], ("order", row["item"])


def join(customer_id, sides, context):
    name = None
    for side, text in sides:
        if side == "customer":
            name = text
        elif name is None:
            context.count("orders without a customer")
        else:
            yield name, text


def purchases(customers, orders):
    inputs = [fastmr.Input(customers, mapper=customer), fastmr.Input(orders, mapper=order)]
    return fastmr.Job(reducer=join, input_format=fastmr.CsvInputFormat()).run(inputs)


if __name__ == "__main__":
    for name, item in purchases(*sys.argv[1:]):
        print(name, item, sep="\t")
