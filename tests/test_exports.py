import ast

import fastmr
from tests.support import ROOT


def test_the_lazy_names_are_those_that_the_stub_declares():
    stub = ast.parse((ROOT / "fastmr/__init__.pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    declared = {alias.name: node.module for node in imports for alias in node.names}
    assert sorted(declared) == sorted(fastmr.__all__)
    for name, module in declared.items():
        assert getattr(fastmr, name) is getattr(__import__(module, fromlist=[name]), name)
