from graphlib import TopologicalSorter

import grimp


def test_no_circle_of_imports_runs_through_a_package_itself():
    """import-linter compares siblings, and so misses one through an `__init__.py`."""
    graph = grimp.build_graph("shortlist", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("shortlist.api.fitting") < order.index("shortlist")
