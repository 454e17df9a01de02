"""The families by name."""

from shortlist.errors import choice
from shortlist.families.binomial import Binomial, QuasiBinomial
from shortlist.families.family import Family
from shortlist.families.gamma import Gamma
from shortlist.families.gaussian import Gaussian
from shortlist.families.links import link_named
from shortlist.families.negbin import NegativeBinomial
from shortlist.families.poisson import Poisson, QuasiPoisson

_ALL: list[type[Family]] = [
    Gaussian,
    Binomial,
    Poisson,
    NegativeBinomial,
    Gamma,
    QuasiBinomial,
    QuasiPoisson,
]
FAMILIES = {family.name: family for family in _ALL}


def family_named(name: object, link: object = None) -> Family:
    family = FAMILIES[choice("family", name, FAMILIES)]
    link = next(iter(family.links)) if link is None else link
    return family(link_named(choice(f"{family.name} link", link, family.links)))
