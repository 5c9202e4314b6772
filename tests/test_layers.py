import ast
import subprocess
import sys

from tests.processes import ROOT

LAYERS = ["sensors", "models", "pipelines", "daemon"]


def test_imports_run_one_way():
    for height, layer in enumerate(LAYERS):
        files = list((ROOT / layer).rglob("*.py"))
        nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
        modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        used = {f"{module}.".split(".")[1] for module in modules if module.startswith("gestured")}
        assert layer in used
        assert used <= set(LAYERS[: height + 1]), layer


def test_only_a_worker_loads_the_compiler():
    code = "import sys, gestured.cli.run, gestured.daemon.sensor; print(*{'numba', 'cv2', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
