"""The sources of the methods that all kinds of model share, and their citation."""

import re
from collections.abc import Iterable

JRSS = "Journal of the Royal Statistical Society B"
# By the words that name a method in a report's own sentences.
SOURCES = {
    r"\bQ?AICc": "Hurvich CM, Tsai CL (1989). Regression and time series model selection in small "
    "samples. Biometrika 76:297–307.",
    r"\bQ?AIC\b": "Akaike H (1974). A new look at the statistical model identification. IEEE "
    "Transactions on Automatic Control 19:716–723.",
    r"\bBIC\b": "Schwarz G (1978). Estimating the dimension of a model. Annals of Statistics "
    "6:461–464.",
    r"\bCp\b": "Mallows CL (1973). Some comments on Cp. Technometrics 15:661–675.",
    r"QAIC|model averages|Akaike weights": "Burnham KP, Anderson DR (2002). Model Selection and "
    "Multimodel Inference, 2nd edition. Springer.",
    r"exact search|branch and bound": "Furnival GM, Wilson RW (1974). Regressions by leaps and "
    "bounds. Technometrics 16:499–511.",
    r"design effect": "Rao JNK, Scott AJ (1984). On chi-squared tests for multiway contingency "
    "tables with cell proportions estimated from survey data. Annals of Statistics 12:46–60.",
    r"MCMC": "Madigan D, York J (1995). Bayesian graphical models for discrete data. International "
    "Statistical Review 63:215–232.",
    r"false discovery": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a "
    f"practical and powerful approach to multiple testing. {JRSS} 57:289–300.",
    r"Firth": "Firth D (1993). Bias reduction of maximum likelihood estimates. "
    "Biometrika 80:27–38.",
    r"HC2": "MacKinnon JG, White H (1985). Some heteroskedasticity-consistent covariance matrix "
    "estimators with improved finite sample properties. Journal of Econometrics 29:305–325.",
    r"CR2|McCaffrey": "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology 28:169–181.",
    r"survey's design": "Binder DA (1983). On the variances of asymptotically normal estimators "
    "from complex surveys. International Statistical Review 51:279–292.",
    r"Satterthwaite": "Satterthwaite FE (1946). An approximate distribution of estimates of "
    "variance components. Biometrics Bulletin 2:110–114.",
    r"chained equations": "van Buuren S (2018). Flexible Imputation of Missing Data, 2nd edition. "
    "CRC Press.",
    r"Rubin's": "Rubin DB (1987). Multiple Imputation for Nonresponse in Surveys. Wiley.",
    r"Barnard": "Barnard J, Rubin DB (1999). Small-sample degrees of freedom with multiple "
    "imputation. Biometrika 86:948–955.",
    r"debiased": "Zhang CH, Zhang SS (2014). Confidence intervals for low dimensional parameters "
    f"in high dimensional linear models. {JRSS} 76:217–242.",
    r"\bridge\b": "Hoerl AE, Kennard RW (1970). Ridge regression: biased estimation for "
    "nonorthogonal problems. Technometrics 12:55–67.",
    r"\blasso\b": "Tibshirani R (1996). Regression shrinkage and selection via the lasso. "
    f"{JRSS} 58:267–288.",
    r"elastic net": "Zou H, Hastie T (2005). Regularization and variable selection via the elastic "
    f"net. {JRSS} 67:301–320.",
    r"bootstrap": "Efron B, Tibshirani RJ (1993). An Introduction to the Bootstrap. "
    "Chapman & Hall.",
    r"cross-validation": "Stone M (1974). Cross-validatory choice and assessment of statistical "
    f"predictions. {JRSS} 36:111–147.",
    r"net benefit": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for "
    "evaluating prediction models. Medical Decision Making 26:565–574.",
    r"allow for censoring": "Graf E, Schmoor C, Sauerbrei W, Schumacher M (1999). Assessment and "
    "comparison of prognostic classification schemes for survival data. Statistics in Medicine "
    "18:2529–2545.",
    r"standardised to": "Graubard BI, Korn EL (1999). Predictive margins with survey data. "
    "Biometrics 55:652–659.",
    r"Tukey": "Kramer CY (1956). Extension of multiple range tests to group means with unequal "
    "numbers of replications. Biometrics 12:307–310.",
    r"smearing": "Duan N (1983). Smearing estimate: a nonparametric retransformation method. "
    "Journal of the American Statistical Association 78:605–610.",
}


class Bibliography:
    def __init__(self, columns: Iterable[str]) -> None:
        """A column that is called ridge, say, names no method."""
        names = "\n".join(columns)
        self.sources = {w: source for w, source in SOURCES.items() if not re.search(w, names)}
        self.cited: dict[str, None] = {}

    def citing(self, sentence: str, sources: Iterable[str] = ()) -> str:
        """With these sources, and those of the methods that it is the first to name."""
        named = (source for words, source in self.sources.items() if re.search(words, sentence))
        if not (
            new := [each for each in dict.fromkeys([*sources, *named]) if each not in self.cited]
        ):
            return sentence
        self.cited |= dict.fromkeys(new)
        return f"{sentence.removesuffix('.')} ({'; '.join(map(_citation, new))})."

    @property
    def references(self) -> list[str]:
        return sorted(self.cited, key=str.casefold)


def _citation(source: str) -> str:
    authors, _, rest = source.partition(" (")
    names = [author.rpartition(" ")[0] for author in authors.split(", ")]
    return f"{' & '.join(names) if len(names) < 3 else names[0] + ' et al.'} {rest[:4]}"
