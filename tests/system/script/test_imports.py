"""The imports among the page's modules, including those of types."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[3] / "src" / "page" / "script"


def imports_by_module():
    specifier = re.compile(r"""\b(?:from|import)\s*\(?["']([^"']+)["']""")
    return {
        f"page/{path.relative_to(SCRIPT)}": set(specifier.findall(path.read_text()))
        for path in SCRIPT.rglob("*.*")
    }


def test_the_compute_folder_imports_nothing_outside_itself():
    imports = imports_by_module()
    inside = {module for module in imports if module.startswith("page/compute/")}
    imported = set().union(*(imports[module] for module in inside))
    assert imported and imported <= inside


def test_no_imports_form_a_circle():
    TopologicalSorter(imports_by_module()).prepare()
