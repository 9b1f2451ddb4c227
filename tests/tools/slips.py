"""Fixers that are right on most programs, and a linter with a rule that few programs reach."""

# ruff: noqa: RET503

import ast


def fixer(rewrite):
    class Rewriter(ast.NodeTransformer):
        def visit(self, node):
            return rewrite(self.generic_visit(node)) or node

    def fix(source):
        tree = ast.fix_missing_locations(Rewriter().visit(ast.parse(source)))
        return source if ast.dump(tree) == ast.dump(ast.parse(source)) else ast.unparse(tree) + "\n"

    return fix


def is_call(node, name):
    return isinstance(node, ast.Call) and ast.unparse(node.func) == name and len(node.args) == 1


def compares(node, operator):
    return isinstance(node, ast.Compare) and list(map(type, node.ops)) == [operator]


@fixer
def evaluates_once(node):
    if isinstance(node, ast.IfExp) and ast.dump(node.test) == ast.dump(node.body):
        return ast.BoolOp(ast.Or(), [node.test, node.orelse])


@fixer
def equals_itself(node):
    if compares(node, ast.Eq) and isinstance(node.left, ast.Name):
        return ast.Constant(True) if ast.dump(node.left) == ast.dump(node.comparators[0]) else None


@fixer
def hashes(node):
    if compares(node, ast.In) and ast.unparse(node.comparators[0]) == "[1, 2]":
        node.comparators = [ast.Set(node.comparators[0].elts)]


@fixer
def takes_subclasses(node):
    if compares(node, ast.Eq) and is_call(node.left, "type") and ast.unparse(node.comparators[0]) == "int":
        return ast.Call(ast.Name("isinstance"), [*node.left.args, *node.comparators], [])


@fixer
def extends_in_place(node):
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.BinOp) and len(node.targets) == 1:
        name, value = node.targets[0], node.value
        if isinstance(name, ast.Name) and ast.unparse(value.left) == name.id:
            return ast.AugAssign(name, value.op, value.right)


@fixer
def sound(node):
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not) and compares(node.operand, ast.In):
        return ast.Compare(node.operand.left, [ast.NotIn()], node.operand.comparators)


def lint(source):
    """Its rule needs a name that nothing generates, and crashes on an awkward argument."""
    calls = [node for node in ast.walk(ast.parse(source)) if is_call(node, "frobnicate")]
    for call in calls:
        assert not isinstance(call.args[0], ast.Yield)
    return [f"case.py:{call.lineno}:1: X100 do not frobnicate" for call in calls]
