# Writes survival.json: one simulated cohort, and what R makes of it.
# Run from this folder: Rscript survival.R
# Needs survival, survey, MuMIn, glmnet (5.0 or later, for Efron's ties) and jsonlite.
suppressMessages({
  library(survival); library(survey); library(MuMIn); library(glmnet)
})
set.seed(3)
n <- 120
d <- data.frame(
  x = round(rnorm(n), 2), z = round(runif(n, 1, 9), 1), f = factor(sample(c("a", "b", "c"), n, TRUE)),
  ward = sample(c("east", "west"), n, TRUE), site = rep(1:12, each = 10), region = rep(1:3, each = 40),
  w = sample(1:3, n, TRUE), share = round(runif(n, 0.5, 4), 2), pair = rep(1:30, each = 4)
)
eta <- 0.7 * d$x + 0.6 * (d$f == "c")
event <- rexp(n, exp(eta) / 20); censored <- rexp(n, 1 / 45)
d$time <- ceiling(pmin(event, censored))
d$dead <- as.integer(event <= censored)
d$entry <- floor(d$time * runif(n) * (runif(n) < 0.6))
d$case <- rbinom(n, 1, plogis(eta))
d$first <- as.integer(ave(eta + rlogis(n), d$pair, FUN = rank) == 4)
new <- d[1:5, ]
horizon <- 12
exact <- coxph.control(eps = 1e-12, toler.chol = 1e-14, iter.max = 100)

coefficients_of <- function(model) list(estimate = I(unname(coef(model))), std_error = I(unname(sqrt(diag(vcov(model))))))

describe <- function(formula, data = d, weights = NULL, options = NULL) {
  model <- do.call(coxph, list(as.formula(formula), data, weights = weights, robust = FALSE, control = exact, model = TRUE))
  curves <- lapply(1:5, function(i) summary(survfit(model, new[i, ], conf.type = "log-log"), times = horizon))
  risk <- function(name) sapply(curves, function(curve) 1 - curve[[name]])
  c(coefficients_of(model), list(
    formula = formula, options = options, loglik = model$loglik[2], null_loglik = model$loglik[1],
    concordance = concordance(model)$concordance, concordance_error = sqrt(concordance(model)$var),
    risk = risk("surv"), risk_low = risk("upper"), risk_high = risk("lower"),
    zph = unname(cox.zph(model)$table[, "chisq"]),
    martingale = unname(residuals(model)), deviance = unname(residuals(model, "deviance", weighted = FALSE)),
    dfbeta = unname(residuals(model, "dfbeta"))
  ))
}

models <- list(
  describe("Surv(time, dead) ~ x + z + f"),
  describe("Surv(time, dead) ~ x * z + strata(ward)"),
  describe("Surv(entry, time, dead) ~ x + f"),
  describe("Surv(entry, time, dead) ~ x + z + strata(ward)"),
  describe("Surv(time, dead) ~ x + f + offset(z / 10)"),
  describe("Surv(time, dead) ~ x + f", weights = as.numeric(d$w), options = list(weights = "w"))
)
counted <- coxph(Surv(time, dead) ~ x + f, d[rep(1:n, d$w), ], control = exact)

matched <- lapply(
  c("case ~ x + f + strata(pair)", "first ~ x + z + strata(pair)", "case ~ x + z + strata(ward)"),
  function(formula) {
    model <- clogit(as.formula(formula), d, control = exact)
    c(coefficients_of(model), list(formula = formula, loglik = model$loglik[2]))
  }
)

plan <- svydesign(~site, strata = ~region, weights = ~share, data = d)
surveyed <- coefficients_of(svycoxph(Surv(time, dead) ~ x + f, plan))
clustered <- coefficients_of(coxph(Surv(entry, time, dead) ~ x + f, d, cluster = site, control = exact))

ranked <- suppressMessages(dredge(coxph(Surv(time, dead) ~ x + z + f, d, na.action = na.fail, control = exact)))
averaged <- model.avg(ranked, fit = TRUE)
each_risk <- sapply(get.models(ranked, TRUE), function(model) {
  curves <- if (length(coef(model))) survfit(model, new) else survfit(model)
  rep_len(1 - c(summary(curves, times = horizon)$surv), 5)
})

curve <- summary(survfit(Surv(entry, time, dead) ~ 1, d, conf.type = "log-log"))
columns <- as.matrix(d[c("x", "z", "w", "share")])
penalised <- lapply(c(1, 0.5, 0), function(alpha) {
  path <- glmnet(columns, Surv(d$time, d$dead), "cox", alpha = alpha, lambda = c(0.2, 0.04), cox.ties = "efron", control = list(thresh = 1e-15))
  list(alpha = alpha, penalty = 0.04, estimate = unname(coef(path)[, 2]))
})

jsonlite::write_json(
  list(
    data = d, horizon = horizon, models = models, counted = coefficients_of(counted), matched = matched,
    surveyed = surveyed, clustered = clustered, penalised = penalised,
    search = list(
      aicc = ranked$AICc, averaged = as.list(coef(averaged, full = TRUE)),
      risk = drop(each_risk %*% Weights(ranked))
    ),
    kaplan_meier = curve[c("time", "surv", "lower", "upper")]
  ),
  "survival.json", digits = 10, auto_unbox = TRUE, dataframe = "columns", null = "null"
)
