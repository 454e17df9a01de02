"""Which search a linear mixed model gets."""

from shortlist.core.kind import Searcher
from shortlist.kernels.admissible import at_most, whole_space
from shortlist.kernels.subsets import Space
from shortlist.kinds.mixed.numerics.linear import Reduced
from shortlist.kinds.mixed.search.standardised import Standardised

MOST_ON_GRID, MOST_DIRECT = 2**20, 2**16  # models that are visited one by one
GRID_COLUMNS = (0, 400, 80)  # the most, by the number of variances: every node has their products
WORTH_A_GRID = 64  # models, with two variances


def linear_searcher(reduced: Reduced, space: Space, constant: float) -> Searcher:
    data, structure = Standardised(reduced, space.owner, constant), reduced.structure
    variances = len(structure.z)
    suits = structure.diagonal.all() and variances == len(structure.levels) < len(GRID_COLUMNS)
    if suits and variances > 1 and not structure.has_few_levels:
        suits = not at_most(space, whole_space(space), WORTH_A_GRID)
    if suits and len(data.columns) <= GRID_COLUMNS[variances] and not data.exact:
        from shortlist.kinds.mixed.search.bound import GridEngine
        from shortlist.kinds.mixed.search.on_grid import GridFitter

        fitter = GridFitter(data)
        most = MOST_ON_GRID if fitter.global_optima else MOST_DIRECT
        return Searcher(GridEngine(fitter, space), most)
    from shortlist.kinds.mixed.search.direct import DirectFitter

    return Searcher.over(DirectFitter(data), space, 1.0, MOST_DIRECT)
