# Writes survey.json: a simulated stratified sample, and what survey makes of it.
# Run from this folder: Rscript survey.R
suppressMessages(library(survey))
options(survey.lonely.psu = "adjust")
set.seed(2)
n <- 150
d <- data.frame(stratum = sample(1:7, n, TRUE), psu = sample(1:3, n, TRUE), x = round(rnorm(n), 2),
                f = sample(c("a", "b", "c"), n, TRUE), w = round(rlnorm(n, 6, 0.7), 1))
eta <- 0.5 * d$x + rnorm(21)[3 * (d$stratum - 1) + d$psu] / 2
d$y <- round(eta + rnorm(n), 2)
d$event <- rbinom(n, 1, plogis(eta))
d$count <- rpois(n, exp(eta))
d$gap <- ifelse(d$stratum == 2 & d$psu == 1, NA, d$x)  # a whole unit has no complete row
d$lone <- ifelse(d$stratum == 1, 1, d$psu)

case <- function(formula, family, cluster, subset = NULL) {
  ids <- if (is.null(cluster)) ~1 else reformulate(cluster)
  design <- svydesign(ids, strata = ~stratum, weights = ~w, data = d, nest = TRUE)
  if (!is.null(subset)) design <- design[eval(str2lang(subset), d), ]
  r_family <- switch(family, gaussian = gaussian(), binomial = quasibinomial(), poisson = quasipoisson())
  fit <- svyglm(as.formula(formula), design, family = r_family, control = list(epsilon = 1e-13))
  list(formula = formula, family = family, cluster = cluster, subset = subset,
       estimate = unname(coef(fit)), std_error = unname(SE(fit)), df = fit$df.residual)
}
jsonlite::write_json(list(data = d, cases = list(
  case("y ~ x + f", "gaussian", "psu"), case("event ~ x + f", "binomial", "psu"),
  case("count ~ x", "poisson", NULL), case("y ~ gap", "gaussian", "psu"),
  case("y ~ x", "gaussian", "psu", "x > 0.3"), case("event ~ x", "binomial", "lone")
)), "survey.json", digits = I(12), auto_unbox = TRUE, dataframe = "columns", na = "null", null = "null")
