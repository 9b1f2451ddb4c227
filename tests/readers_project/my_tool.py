import ast


def parse(source):
    return ast.parse(source)
