"""Answers the generator's tests from a real interpreter. It compiles programs and never runs them."""

# ruff: noqa: ANN001, ANN201, ANN202

import ast
import json
import sys
import warnings


def version(_):
    return "3." + str(sys.version_info[1])


def nesting(tree):
    deepest, todo = 0, [(tree, {})]
    while todo:
        node, above = todo.pop()
        above = {**above, type(node): above.get(type(node), 0) + 1}
        deepest = max(deepest, above[type(node)])
        todo += [(child, above) for child in ast.iter_child_nodes(node)]
    return deepest


def leaves(tree):
    """Every name and constant. `ast.dump` would fail on a huge integer."""
    values = (value for node in ast.walk(tree) for _, value in ast.iter_fields(node))
    return [value for value in values if isinstance(value, (str, bytes, int))]


def facts_of(text, data, mode):
    try:
        source = text.encode() if data is None else bytes(data)
        compile(source, "<program>", mode, dont_inherit=True)
        tree = ast.parse(text, mode=mode)
    except Exception as error:
        return {"error": repr(error), "nodes": 0, "nesting": 0, "classes": []}
    same = data is None or leaves(ast.parse(source, mode=mode)) == leaves(tree)
    classes = [type(node).__name__ for node in ast.walk(tree)]
    error = None if same else "the bytes and the text differ"
    return {"error": error, "nodes": len(classes), "nesting": nesting(tree), "classes": sorted(set(classes))}


def facts(programs):
    return [facts_of(*program) for program in programs]


def ast_classes(_):
    """The classes that a parser can return, each with its bases."""
    gone = "FunctionType Suite TypeIgnore AugLoad AugStore Param Index ExtSlice"
    gone += " Num Str Bytes NameConstant Ellipsis"
    classes = [cls for cls in vars(ast).values() if isinstance(cls, type) and issubclass(cls, ast.AST)]
    return {
        cls.__name__: [base.__name__ for base in cls.__mro__]
        for cls in classes
        if cls.__name__ not in gone.split() and not cls.__name__.startswith("_")
        if cls is ast.Constant or not cls.__subclasses__()
    }


def libcst_classes(_):
    import libcst

    return [
        name
        for name, cls in vars(libcst).items()
        if isinstance(cls, type) and issubclass(cls, libcst.CSTNode)
    ]


def libcst_holds(cases):
    """For each class and program, whether the class is in the tree; None if LibCST refuses the program."""
    import libcst

    def holds(node, cls):
        return isinstance(node, cls) or any(holds(child, cls) for child in node.children)

    def answer(name, text):
        try:
            return holds(libcst.parse_module(text), getattr(libcst, name))
        except (libcst.ParserSyntaxError, libcst.CSTValidationError, libcst.CSTLogicError):
            return None

    return [answer(*case) for case in cases]


def identifier_classes(codes):
    return [[chr(code).isidentifier(), ("a" + chr(code)).isidentifier()] for code in codes]


warnings.simplefilter("ignore")
json.dump(globals()[sys.argv[1]](json.loads(sys.stdin.buffer.read())), sys.stdout)
