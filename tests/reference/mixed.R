# Writes mixed.json: one simulated, unbalanced study, and what R makes of it.
# Run from this folder: Rscript mixed.R
# Needs lme4, lmerTest, glmmTMB and jsonlite.
suppressMessages({library(lmerTest); library(glmmTMB)})
set.seed(5)
n <- 160
d <- data.frame(site = sample(1:12, n, TRUE, prob = (1:12)^0.7), plot = sample(1:3, n, TRUE),
                year = sample(1:7, n, TRUE), x = round(rnorm(n, 2), 2), z = round(rnorm(n), 2),
                f = sample(c("a", "b", "c"), n, TRUE), w = round(runif(n, 0.5, 3), 1),
                trials = sample(2:9, n, TRUE))
d$soil <- round(rnorm(12), 2)[d$site]
eta <- 0.3 * d$x + 0.4 * (d$f == "c") + 0.7 * rnorm(12)[d$site] + 0.4 * rnorm(12)[d$site] * d$z +
  0.5 * rnorm(36)[3 * (d$site - 1) + d$plot] + 0.4 * rnorm(7)[d$year]
d$y <- round(10 + 2 * (eta + rnorm(n) / sqrt(d$w)), 2)
d$event <- rbinom(n, 1, plogis(eta - 0.7 + (d$site %% 3 - 1)))
d$hits <- rbinom(n, d$trials, plogis(eta - 0.7))
d$count <- rpois(n, d$w * exp(eta - 0.7))
d$clumped <- rnbinom(n, size = 2, mu = exp(eta))
d$mass <- round(rgamma(n, 12, 12 / exp(3 + eta / 5)), 2)

sds <- function(blocks) I(unname(unlist(lapply(blocks, attr, "stddev"))))
sd_profile <- function(model) {
  ends <- suppressWarnings(suppressMessages(confint(model, "theta_", signames = FALSE)))
  ends[!startsWith(rownames(ends), "cor"), ]
}
exact <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
linear <- function(formula, weights = NULL, profiled = FALSE) {
  fit <- function(reml) do.call(lmer, list(as.formula(formula), d, reml, exact, weights = if (!is.null(weights)) d$w))
  model <- fit(TRUE)
  table <- coef(summary(model))
  modes <- subset(as.data.frame(ranef(model)), grpvar == "site")
  tests <- drop1(model)
  list(formula = formula, weights = weights, loglik = c(logLik(fit(FALSE))), estimate = table[, 1],
       std_error = table[, 2], df = table[, 3], sd = sort(c(sds(VarCorr(model)), sigma(model))),
       modes = modes$condval, mode_errors = modes$condsd, fitted = head(fitted(model)),
       leverage = head(hatvalues(model)), f = I(tests$`F value`), p = I(tests$`Pr(>F)`),
       profile = if (profiled) sd_profile(model))
}
laplace <- function(formula, family, link, r_family) {
  model <- glmmTMB(as.formula(formula), d, family = r_family)
  table <- coef(summary(model))$cond
  list(formula = formula, family = family, link = link, loglik = c(logLik(model)), k = attr(logLik(model), "df"),
       estimate = table[, 1], std_error = table[, 2], sd = I(sort(sds(VarCorr(model)$cond))),
       fitted = head(fitted(model)))
}
nodes <- glmer(event ~ x + (1 | site), d, binomial, nAGQ = 15)
jsonlite::write_json(list(
  data = d,
  linear = list(
    linear("y ~ x + soil + f + (1 | site)", "w"), linear("y ~ x + z + (z | site)", profiled = TRUE),
    linear("y ~ soil + f + offset(x) + (1 | site/plot) + (1 | year)")),
  laplace = list(
    laplace("event ~ x + soil + (1 | site)", "binomial", "logit", binomial()),
    laplace("cbind(hits, trials - hits) ~ x + z + (z | site) + (1 | year)", "binomial", "logit", binomial()),
    laplace("count ~ x + f + offset(log(w)) + (1 | site/plot)", "poisson", "log", poisson()),
    laplace("clumped ~ x + (1 | site) + (1 | year)", "negbin", "log", nbinom2()),
    laplace("mass ~ x + (1 | site)", "gamma", "log", Gamma("log"))),
  quadrature = list(loglik = c(logLik(nodes)), estimate = fixef(nodes), sd = sds(VarCorr(nodes)))
), "mixed.json", digits = I(10), auto_unbox = TRUE, dataframe = "columns", null = "null")
